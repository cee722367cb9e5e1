//! No bytes make the reader panic or hang. `WAVELIFT_MUTATIONS` sets how many are tried.

use wavelift_objects::{Container, Error};

use crate::*;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as usize % bound
    }
}

fn mutate(file: &mut Vec<u8>, used: &[usize], random: &mut Random) {
    const EDGES: [u64; 8] = [0, 1, 0xff, 0xffff, 1 << 30, u32::MAX as u64, 1 << 63, u64::MAX];
    for _ in 0..=random.below(3) {
        let at = used[random.below(used.len())];
        match random.below(3) {
            0 => file[at] ^= 1 << random.below(8),
            1 => file[at] = random.below(256) as u8,
            _ => {
                let width = 1 << random.below(4);
                let edge = EDGES[random.below(EDGES.len())].to_le_bytes();
                file[at / width * width..]
                    .iter_mut()
                    .zip(&edge[..width])
                    .for_each(|(to, from)| *to = *from);
            }
        }
    }
    if random.below(16) == 0 {
        file.truncate(random.below(file.len()));
    }
}

fn read_everything(file: Vec<u8>) -> Result<(), Error> {
    for entry in Container::parse(file)?.entries() {
        let object = entry.load()?;
        let image = object.image(u64::MAX - 0xfff);
        for kernel in object.kernels() {
            assert!(object.bytes(kernel.code.clone()).is_some());
            let metadata = object.metadata(kernel)?;
            assert!(metadata.arguments.iter().all(|a| a.offset + a.size <= metadata.kernarg_size));
        }
        assert_eq!(image?.len() as u64, object.image_size());
    }
    Ok(())
}

#[test]
fn mutated_files_give_a_value_or_an_error() {
    let rounds = std::env::var("WAVELIFT_MUTATIONS").map_or(3000, |text| text.parse().unwrap());
    let relocatable =
        compile::compile_opencl_object(&source("arguments.cl"), "gfx900", &[]).unwrap();
    let linked = compile::link(&[&relocatable]).unwrap();
    let seeds = [
        relocatable,
        linked,
        bundle(),
        compress_as_version_1(&bundle()),
        hip(&["--offload-compress"], "3"),
    ];
    for (seed, original) in seeds.into_iter().enumerate() {
        read_everything(original.clone()).unwrap();
        // Most of a bundle is padding, which is not worth damaging.
        let used: Vec<usize> = (0..original.len()).filter(|&at| original[at] != 0).collect();
        let (mut random, mut refused) = (Random(seed as u64), 0);
        for _ in 0..rounds {
            let mut file = original.clone();
            mutate(&mut file, &used, &mut random);
            refused += usize::from(read_everything(file).is_err());
        }
        assert!(refused > rounds / 10, "seed {seed}: only {refused} were refused");
    }
}

#[test]
fn deeply_nested_metadata_is_refused() {
    let depth = 100_000;
    let text = format!(
        "k: s_endpgm\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n\
         .end_amdhsa_kernel\n.section .note,\"a\",@note\n.long 7, {depth} + 4, 32\n.asciz \"AMDGPU\\0\"\n\
         .byte 0x81, 0xa1, 'x'\n.fill {depth}, 1, 0x91\n.byte 0\n"
    );
    let object = parse(assemble(&text, "gfx900"));
    let error = object.metadata(&object.kernels()[0]).unwrap_err().to_string();
    assert!(error.ends_with("depth limit exceeded"), "{error}");
}

/// A bundle whose entries all name the same zeros.
fn bundle_of_zeros(entries: u64, bytes: u64) -> Vec<u8> {
    let name = b"hipv4-amdgcn-amd-amdhsa--gfx900";
    let entry =
        [&[4096, bytes, name.len() as u64].map(u64::to_le_bytes).concat()[..], name].concat();
    let table = entry.repeat(entries as usize);
    let mut bundle = [b"__CLANG_OFFLOAD_BUNDLE__", &entries.to_le_bytes()[..], &table].concat();
    bundle.resize(4096 + bytes as usize, 0);
    bundle
}

#[test]
fn bombs_are_refused_before_they_expand() {
    let error = |bundle: Vec<u8>, stated: u64| {
        let stream = zstd::encode_all(&bundle[..], 1).unwrap();
        let sizes = [32 + stream.len() as u64, stated, 0].map(u64::to_le_bytes).concat();
        read_everything([b"CCOB\x03\0\x01\0", &sizes[..], &stream].concat())
            .unwrap_err()
            .to_string()
    };
    let large = 1 << 24;
    assert!(error(bundle_of_zeros(1, large), 4096 + large).starts_with("too many expanded bytes"));
    assert!(
        error(bundle_of_zeros(17, 4096), 8192).starts_with("too many builds for one processor")
    );
    let understated = [bundle_of_zeros(1, 4096), vec![0; large as usize]].concat();
    assert!(error(understated, 8192).ends_with("does not expand to its stated 8192 bytes"));
}
