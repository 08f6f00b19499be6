"""Side-by-side measurements against peers. The peers also serve the tests as oracles."""
