"""Pictures of a witness. They are drawn in floats, and prove nothing."""
