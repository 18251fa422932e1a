"""What the collection says of itself in what it writes."""

#: As in galaxy.yml, which an installed collection does not have.
VERSION = "0.4.0"
