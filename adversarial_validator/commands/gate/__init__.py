"""The records that reviews leave in the git directory, and the gate that reads them."""
