"""Code shared by the grid models: headings, breadth-first search and JIT compilation."""
