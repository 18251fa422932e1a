---
# The collection is not on Galaxy, so its tarball is kept in this repository.
collections:
  - name: vendor/headroom-eviction-0.4.0.tar.gz
    type: file

# To take it from git instead, replace that entry with your copy's address and a tag or a commit:
#  - name: https://git.example.com/headroom/eviction.git
#    type: git
#    version: main
