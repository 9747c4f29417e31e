"""Run by Hermes Agent's own Python: print its version and a digest of its installed files."""

import hashlib
from importlib import metadata

if __name__ == "__main__":
    agent = metadata.packages_distributions().get("hermes_cli", ["hermes-agent"])[0]
    for needed in (agent, "mcp", "aiohttp"):
        metadata.version(needed)
    digest = hashlib.sha256()
    for file in sorted(metadata.files(agent) or ()):
        # Scripts, bytecode and the installer's notes differ between equal installations.
        local = file.parts[0] == ".." or file.parts[0].endswith(".dist-info")
        if not (local or file.suffix == ".pyc"):
            digest.update(f"{file}\0".encode() + hashlib.sha256(file.read_binary()).digest())
    print(metadata.version(agent), digest.hexdigest())
