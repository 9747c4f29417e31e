"""What the package and the copied runner share: profile, content, scope and running stages."""
