# The chart's appVersion is the image's tag, so that the chart finds the image unaided.
VERSION ?= $(shell sed -n 's/^appVersion: *//p' charts/azscaler/Chart.yaml)
COMMIT ?= $(shell git describe --always --dirty --abbrev=12 --exclude '*' 2>/dev/null || echo unknown)
ARCHS ?= amd64 arm64
SYSTEMS ?= linux darwin

STAMP := github.com/azscaler/azscaler/internal/cli
IMAGE_BINARIES := $(ARCHS:%=dist/azscaler-linux-%)
BINARIES := $(foreach system,$(SYSTEMS),$(ARCHS:%=dist/azscaler-$(system)-%))

# The binaries are phony because go knows better than make what is up to date.
.PHONY: image dist $(sort $(BINARIES) $(IMAGE_BINARIES))

image: $(IMAGE_BINARIES) ## Build the image into dist/; IMAGE=REGISTRY/azscaler also pushes it
	go -C tools/image run . -version "$(VERSION)" -commit "$(COMMIT)" -out ../../dist \
		$(if $(IMAGE),-push "$$IMAGE") $(addprefix ../../,$^)

dist: $(BINARIES) ## Put the binaries, the packaged chart and their checksums into dist/
	$(call with,helm) helm package charts/azscaler --version "$(VERSION)" --app-version "$(VERSION)" --destination dist
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) $(notdir $^) "azscaler-$(VERSION).tgz" >SHA256SUMS

$(sort $(BINARIES) $(IMAGE_BINARIES)): dist/azscaler-%:
	CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) go build -trimpath \
		-ldflags "-s -w -X $(STAMP).version=$(VERSION) -X $(STAMP).commit=$(COMMIT)" -o $@ ./cmd/azscaler
