"""The reference interpreter of a statement as written. It shares no rewrite with search or the provers."""
