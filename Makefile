PREFIX ?= /usr/local
BINDIR := $(DESTDIR)$(PREFIX)/bin
MPI_PACKAGES := ./cmd/... ./internal/cluster/...
export CGO_ENABLED ?= 0

VERSION = $(or $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' 2>/dev/null)),0.0.0)
LIBRARY_LINK = libcrfkit.$(if $(filter darwin,$(shell go env GOOS)),dylib,so)
LIBRARY = $(if $(filter %.so,$(LIBRARY_LINK)),libcrfkit.so.0,libcrfkit.0.dylib)
PYTHON ?= python3
VENV := python/.venv

.PHONY: all mpi lib wheel demo test test-lib test-python lint install install-lib install-crfpp msr bench dist clean

all:
	go build -trimpath -buildvcs=auto -o bin/ ./cmd/...

# The trainer for clusters; see docs/scale.md. It needs a C compiler, pkg-config and Open MPI.
mpi:
	CGO_ENABLED=1 go build -trimpath -buildvcs=auto -tags mpi -o bin/crflearn-mpi ./cmd/crflearn

# The C library, as the tree that install-lib copies; see docs/c.md. It needs a compiler for C23.
lib:
	capi/build.sh build/lib/$(LIBRARY)
	ln -sf $(LIBRARY) build/lib/$(LIBRARY_LINK)
	mkdir -p build/include build/lib/pkgconfig build/share/doc/libcrfkit
	cp capi/crfkit.h build/include/
	sed 's/@VERSION@/$(VERSION)/' capi/crfkit.pc.in >build/lib/pkgconfig/crfkit.pc
	CGO_ENABLED=1 go run ./packaging/notices -tags capi ./capi >build/share/doc/libcrfkit/THIRD_PARTY_NOTICES.txt

$(VENV)/installed: python/pyproject.toml
	$(PYTHON) -m venv --clear $(VENV)
	$(VENV)/bin/pip install -q --no-compile --group python/pyproject.toml:dev
	touch '$@'

# The sdist, and from it this system's wheel, in dist/python; see docs/python.md.
wheel: $(VENV)/installed
	rm -rf dist/python
	$(VENV)/bin/python -m build -q --no-isolation --outdir dist/python python
	if [ "$$(uname)" = Linux ]; then cd dist/python && PATH='$(CURDIR)/$(VENV)/bin':"$$PATH" auditwheel repair -w . *-linux_*.whl && rm *-linux_*.whl; fi

demo: all
	bin/crflearn -c 4 testdata/msr/template testdata/msr/train.txt bin/demo.model
	bin/crftest -m bin/demo.model -o bin/demo.out testdata/msr/test.txt
	@echo; echo 'The first test sentence: character, right label, predicted label'
	@sed '/^$$/q' bin/demo.out

# With CRFKIT_CORPORA set to a folder of real corpora, this also trains on those.
test:
	go test ./...

# The example is also compiled as C99 and as C++11, which the header must support.
test-lib: export PKG_CONFIG_PATH := $(CURDIR)/build/lib/pkgconfig
test-lib: WARNINGS := -Wall -Wextra -Wpedantic -Werror
test-lib: LINK = $$(pkg-config --cflags --libs crfkit) -Wl,-rpath,'$(CURDIR)/build/lib'
test-lib: lib
	$(CXX) -std=c++11 $(WARNINGS) -x c++ capi/example/example.c $(LINK) -o build/example
	$(CC) -std=c99 $(WARNINGS) capi/example/example.c $(LINK) -o build/example
	build/example build/example.model >build/example.out
	head -4 build/example.out | diff capi/example/expected.txt -
	$(CC) -std=c23 $(WARNINGS) capi/test/api_test.c $(LINK) -o build/api_test
	build/api_test build/example.model
	CGO_ENABLED=1 go vet -tags capi ./capi
	CGO_ENABLED=1 go tool staticcheck -tags capi ./capi

# The tests run on the installed wheel.
test-python: export CFLAGS += -Werror
test-python: wheel
	$(VENV)/bin/pip install -q --no-index --no-deps --force-reinstall dist/python/*.whl
	cd python && .venv/bin/pytest -q
	$(VENV)/bin/ruff check --config python/pyproject.toml .
	$(VENV)/bin/ruff format --config python/pyproject.toml --check --exclude '*.md' .
	cd python && .venv/bin/mypy

# The code for clusters is checked too, where Open MPI is installed.
lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "needs gofmt: $$unformatted"; exit 1; }
	go build ./...
	go vet ./...
	go tool staticcheck ./...
	@if pkg-config --exists ompi-c 2>/dev/null; then set -ex; export CGO_ENABLED=1; go vet -tags mpi $(MPI_PACKAGES); go tool staticcheck -tags mpi $(MPI_PACKAGES); fi

install: all
	install -d '$(BINDIR)'
	install -m 755 bin/crflearn bin/crftest '$(BINDIR)'

install-lib: lib
	install -d '$(DESTDIR)$(PREFIX)'
	cp -RP build/include build/lib build/share '$(DESTDIR)$(PREFIX)'

# CRF++'s names, for scripts that call them.
install-crfpp: install
	ln -sf crflearn '$(BINDIR)/crf_learn'
	ln -sf crftest '$(BINDIR)/crf_test'

# Chinese word segmentation on your copy of the SIGHAN Bakeoff 2005 data; see docs/segmentation.md.
msr: all
	@test -f '$(ICWB2)/training/msr_training.utf8' || { echo 'usage: make msr ICWB2=path/to/icwb2-data (the folder with training, testing and gold)'; exit 2; }
	bin/crflearn --from segmented builtin:cws '$(ICWB2)/training/msr_training.utf8' bin/msr.model
	bin/crftest -m bin/msr.model --from text --to words -o bin/msr.words '$(ICWB2)/testing/msr_test.utf8'
	bin/crftest -m bin/msr.model --from segmented --eval --vocabulary '$(ICWB2)/gold/msr_training_words.utf8' '$(ICWB2)/gold/msr_test_gold.utf8'

# See docs/benchmark.md. For example: make bench JOBS=corpora/jobs.tsv FLAGS='--quick --jobs msr'
JOBS ?= $(if $(CRFKIT_CORPORA),$(CRFKIT_CORPORA)/jobs.tsv)
bench: all
	go build -o bin/bench ./bench
	bin/bench $(FLAGS) $(JOBS)

dist:
	packaging/dist.sh

clean:
	rm -rf bin build dist $(VENV)
