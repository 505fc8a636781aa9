"""Rows in, a result out: any number of them, in flat memory."""
