"""Times prim against other libraries. scripts/compare-peers is the way in."""
