#!/usr/bin/env bash
# Builds the release files in dist/: an archive for each system, Debian
# packages, and their checksums. It needs Go, tar, gzip, zip and shasum.
set -euo pipefail
cd "$(dirname "$0")/.."
export CGO_ENABLED=0
umask 022

commands=(crflearn crftest)
targets=${TARGETS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64}
stage=dist/stage
rm -rf dist
mkdir -p $stage/{tools,common/{man,completions,testdata}}

# nfpm is installed on its own, so that crfkit does not depend on it.
GOBIN=$PWD/$stage/tools go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0
go build -trimpath -buildvcs=auto -o $stage/tools/ ./cmd/... ./packaging/notices

# The commands generate their man pages and completions. Outside a git clone their version is "(devel)".
version=$($stage/tools/crflearn --version | sed 's/.* v\{0,1\}//; s/(devel)/0.0.0/')
for command in "${commands[@]}"; do
	$stage/tools/"$command" --generate man | gzip -9n >$stage/common/man/"$command".1.gz
	$stage/tools/"$command" --generate bash >$stage/common/completions/"$command".bash
	$stage/tools/"$command" --generate zsh >$stage/common/completions/_"$command"
	$stage/tools/"$command" --generate fish >$stage/common/completions/"$command".fish
done
cp -R README.md CHANGELOG.md docs $stage/common/
cp -R testdata/msr $stage/common/testdata/ # the README and the tutorial train on it

for target in $targets; do
	os=${target%/*} arch=${target#*/}
	name=crfkit_${version}_${os}_$arch
	cp -R $stage/common "$stage/$name"
	GOOS=$os GOARCH=$arch go build -trimpath -buildvcs=auto -ldflags='-s -w' -o "$stage/$name/" ./cmd/...
	GOOS=$os GOARCH=$arch $stage/tools/notices ./cmd/... >"$stage/$name/THIRD_PARTY_NOTICES.txt"
	if [ "$os" = windows ]; then
		(cd $stage && zip -qr "../$name.zip" "$name")
	else
		tar -C $stage -czf "dist/$name.tar.gz" "$name"
	fi
	if [ "$os" = linux ]; then
		(cd "$stage/$name" && VERSION=$version ARCH=$arch ../tools/nfpm package --config ../../../packaging/nfpm.yaml --packager deb --target "../../$name.deb")
	fi
done

rm -r $stage
(cd dist && shasum -a 256 crfkit_* >SHA256SUMS)
ls dist
