std = "lua54"
max_line_length = 120

-- Annotation-only files: their functions have parameters and no bodies.
files["lua/types"] = { unused = false, unused_args = false, allow_defined_top = true, max_line_length = false }
