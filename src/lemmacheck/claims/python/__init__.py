"""Claims written as Python functions: the tracer, the decorator, and the choices that generators make."""
