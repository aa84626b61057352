# The Debian package. Sources are relative to an unpacked archive; see dist.sh.
name: crfkit
version: ${VERSION}
arch: ${ARCH}
section: science
maintainer: crfkit <crfkit@example.com>
description: |-
  conditional random fields for labelling sequences
  crflearn trains a model and crftest tags with it. They take the templates,
  corpora, flags and models of CRF++ unchanged.
contents:
  - {src: crflearn, dst: /usr/bin/crflearn}
  - {src: crftest, dst: /usr/bin/crftest}
  - {src: man/*, dst: /usr/share/man/man1/}
  - {src: completions/crflearn.bash, dst: /usr/share/bash-completion/completions/crflearn}
  - {src: completions/crftest.bash, dst: /usr/share/bash-completion/completions/crftest}
  - {src: completions/_*, dst: /usr/share/zsh/vendor-completions/}
  - {src: completions/*.fish, dst: /usr/share/fish/vendor_completions.d/}
  - {src: "*.md", dst: /usr/share/doc/crfkit/}
  - {src: THIRD_PARTY_NOTICES.txt, dst: /usr/share/doc/crfkit/copyright}
  - {src: docs/*, dst: /usr/share/doc/crfkit/docs/}
  - {src: testdata/msr/*, dst: /usr/share/doc/crfkit/testdata/msr/}
