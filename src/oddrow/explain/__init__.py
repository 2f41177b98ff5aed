"""Why a row stands out, and whether it looks like an error or a finding."""
