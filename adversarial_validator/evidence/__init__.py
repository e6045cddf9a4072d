"""Input search, grading and small edits: everything that is known by running code."""
