# Writes OUTPUT, a C++ file that holds the text of FILES, which are relative to ROOT.
set(entries "")
foreach(file IN LISTS FILES)
  file(READ "${ROOT}/${file}" text)
  string(APPEND entries "    {\"${file}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/embedded.hpp\"

std::span<const stenciltune::core::EmbeddedFile> stenciltune::core::all_embedded_files() {
  static const EmbeddedFile files[] = {
${entries}  };
  return files;
}
")
