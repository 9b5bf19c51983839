BIN := node_modules/.bin
INSTALLED := node_modules/.installed

.PHONY: build generate lint format typecheck test

$(INSTALLED): package-lock.json .taprc
	npm ci --ignore-scripts --no-audit --no-fund
	$(BIN)/tap build
	touch $@

build: $(INSTALLED)
	$(BIN)/tsx scripts/build.ts

generate: $(INSTALLED)
	for script in $(wildcard scripts/generate/*.ts); do $(BIN)/tsx $$script || exit 1; done

lint: $(INSTALLED)
	$(BIN)/oxlint --type-aware --deny-warnings
	$(BIN)/prettier --log-level warn --check '{src,test,scripts,bench}/**/*.ts'

format: $(INSTALLED)
	$(BIN)/prettier --log-level warn --write '{src,test,scripts,bench}/**/*.ts'

typecheck: $(INSTALLED)
	$(BIN)/tsc

test: build
	$(BIN)/tap 'test/**/*.test.ts'
