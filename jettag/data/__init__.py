"""Jets: containers, readers, splits and preprocessing."""
