"""The stated limits on a paper, set above what books contain."""

# Unpacked, with figures, which a compressed tar file cannot pass over.
ARCHIVE_BYTES = 500 << 20
FILES = 20_000
FILE_BYTES = 8 << 20
# All the text that is read. A file counts each time that it is included.
TEXT_BYTES = 32 << 20
INCLUDE_DEPTH = 30
DISPLAY_TOKENS = 20_000
DISPLAY_NESTING = 30
BLOCK_NESTING = 100
BROKEN_COMMANDS = 200
