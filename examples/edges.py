"""Tunes an edge filter of its own for two seconds, and applies it to a CuPy array."""

import cupy

import stenciltune

edges = stenciltune.stencil(
    {
        "Stencil": {
            "Inputs": [{"Name": "src", "Type": "uint8"}],
            "Outputs": [
                {"Name": "dst", "Type": "uint8", "Expression": "abs(src(1,0) - src(-1,0))"}
            ],
        }
    }
)
match = edges.tune("3840x2160", budget="2s")
print(f"{match.time_ms:.4f} ms a frame; the hardware's floor is {match.floor_ms:.4f} ms")

frame = cupy.zeros((2160, 3840), cupy.uint8)
frame[:, 100:] = 200
print("The edge is in columns", edges(frame)[0].nonzero()[0])
