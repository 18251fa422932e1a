---
# Tells ansible-builder what an image with this collection needs.
version: 1
dependencies:
  python: meta/ee-requirements.txt
