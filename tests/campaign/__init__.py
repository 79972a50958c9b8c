"""The seeded fault campaign, which `make campaign` runs. docs/faults.md describes it."""
