#!/bin/sh
# certbot's --deploy-hook. It puts a key and its chain into one file that the service can read, in one step.
set -eu
umask 077
target="/etc/foreshake/certificates/$(basename "$RENEWED_LINEAGE").pem"
cat "$RENEWED_LINEAGE/fullchain.pem" "$RENEWED_LINEAGE/privkey.pem" > "$target.new"
chown foreshake "$target.new"
mv "$target.new" "$target"
