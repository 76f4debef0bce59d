"""Claims and what is known of them: claim files, the tracer, certificates, verdicts and stored witnesses."""
