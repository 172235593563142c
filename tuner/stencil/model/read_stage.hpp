#pragma once

#include "stencil/model/channel_environment.hpp"
#include "stencil/model/definition_order.hpp"

namespace stenciltune::core {

ElementType narrowest_type_for(Range range);

/// What an image of this type stores of each result, where that takes more than rounding.
void convert_results(Graph& graph, std::vector<NodeId>& results, ElementType type);

/// Adds a stage to the stencil and to the environment that builds its graph.
void read_stage(const Field& section, const Definition& definition, Stencil& stencil,
                ChannelEnvironment& environment);

/// Gives each stage what is known only at the end: its borders, and with no `Type` the compute
/// type. `definitions` are those of the stages, in their order.
void finish_stages(const Field& section, const std::vector<Definition>& definitions,
                   Stencil& stencil);

}  // namespace stenciltune::core
