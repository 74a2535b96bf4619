"""The stated limits on what is read."""

MAX_UPLOAD_BYTES = 64 * 2**20
MAX_ROWS = 5_000_000

# A squared error's variance involves fourth powers, which must stay finite when summed.
MAX_MAGNITUDE = 1e70
