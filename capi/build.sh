#!/bin/sh
# Builds libcrfkit at the path $1. It needs Go, and a C compiler that supports C23.
set -eu
mkdir -p "$(dirname "$1")"
name=$(basename "$1")
output=$(cd "$(dirname "$1")" && pwd)/$name
cd "$(dirname "$0")"
case $(go env GOOS) in
darwin) linker_flags="-Wl,-install_name,@rpath/$name" ;;
*) linker_flags="-Wl,-soname,$name \"-Wl,--version-script=$PWD/exports.map\"" ;;
esac
CGO_ENABLED=1 go build -trimpath -tags capi -buildmode=c-shared -ldflags="-s -w -extldflags '$linker_flags'" -o "$output" .
rm -f "${output%.*}.h" # cgo's declarations of the internal functions
