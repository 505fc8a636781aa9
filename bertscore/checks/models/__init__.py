"""The models behind the checks: their inputs, their encoding and their heads."""
