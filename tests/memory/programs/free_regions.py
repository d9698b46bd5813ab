"""Prints the inactive blocks of a PyTorch snapshot as ADDRESS|BYTES."""

import pickle
import sys


class DataOnly(pickle.Unpickler):
    def find_class(self, module, name):
        raise pickle.UnpicklingError(f"{module}.{name} is no data")


with open(sys.argv[1], "rb") as file:
    segments = DataOnly(file).load()["segments"]
blocks = [block for segment in segments for block in segment["blocks"]]
free = sorted((b["address"], b["size"]) for b in blocks if b["state"] == "inactive")
print("\n".join(f"{address}|{size}" for address, size in free), end="")
