.PHONY: demo test

# Flies over the generated city, or with no display writes a picture of it.
demo:
	@scripts/set-up demo
	cargo run --release --locked --bin farfield-city

test:
	@scripts/set-up test
	cargo test --workspace --locked
