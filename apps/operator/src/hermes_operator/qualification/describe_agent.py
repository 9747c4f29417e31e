"""Run by Hermes Agent's own Python: print its version and a digest of its installed files."""

import hashlib
from importlib import metadata

if __name__ == "__main__":
    for needed in ("hermes-agent", "mcp", "aiohttp"):
        metadata.version(needed)
    digest = hashlib.sha256()
    for file in sorted(metadata.files("hermes-agent") or ()):
        # Scripts, bytecode and the installer's notes differ between equal installations.
        local = file.parts[0] == ".." or file.parts[0].endswith(".dist-info")
        if not (local or file.suffix == ".pyc"):
            digest.update(f"{file}\0".encode() + hashlib.sha256(file.read_binary()).digest())
    print(metadata.version("hermes-agent"), digest.hexdigest())
