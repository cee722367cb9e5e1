//! The committed header is what the sources give. With `WAVELIFT_REGENERATE` set, it is made so.

use std::path::Path;
use std::{env, fs};

#[test]
fn the_header_has_not_drifted() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let (mut header, path) = (Vec::new(), folder.join("include/wavelift.h"));
    builder.generate().unwrap().write(&mut header);
    if env::var_os("WAVELIFT_REGENERATE").is_some() {
        fs::write(&path, &header).unwrap();
    }
    assert!(fs::read(&path).unwrap() == header, "run `make header`");
}
