//! Guest addresses that go through the host's page table, against a model of memory in bytes. The C
//! interface's tests run the same on a device.

use wavelift_probes::compile::{Wave, assemble_snippets};
use wavelift_translator::interface::{CONTROL_BYTES, Ending, FaultKind, Parameters};
use wavelift_translator::{
    Addressing, Dispatch, Layout, Mapping, Optimizations, Place, Profile, Program, Register,
    Source, Target,
};

use crate::support::{Folder, bytes, spirv_val};

const WINDOW: u64 = 0x7_ffff_0000;
const BASE: u64 = 0x5000_0000_0010;
const PAGES: usize = 12;
const LANES: usize = 4;

/// Where the host's own things are, after the pages.
const TABLE: usize = 0;
const USER_DATA: usize = 256;
const CONTROL: usize = 512;

/// Each lane copies so many bytes from `s[0:1] + v0` to `s[2:3] + v0`, at this alignment.
const COPIES: [(usize, u64, &str); 11] = [
    (1, 1, "global_load_ubyte v1, v0, s[0:1]; global_store_byte v0, v1, s[2:3]"),
    (2, 2, "global_load_ushort v1, v0, s[0:1]; global_store_short v0, v1, s[2:3]"),
    (4, 4, "global_load_dword v1, v0, s[0:1]; global_store_dword v0, v1, s[2:3]"),
    (8, 4, "global_load_dwordx2 v[1:2], v0, s[0:1]; global_store_dwordx2 v0, v[1:2], s[2:3]"),
    (8, 4, "global_load_dwordx2 v[1:2], v0, s[0:1] glc; global_store_dwordx2 v0, v[1:2], s[2:3]"),
    (12, 4, "global_load_dwordx3 v[1:3], v0, s[0:1]; global_store_dwordx3 v0, v[1:3], s[2:3]"),
    (16, 4, "global_load_dwordx4 v[1:4], v0, s[0:1]; global_store_dwordx4 v0, v[1:4], s[2:3]"),
    (
        16,
        16,
        "s_and_b32 s2, s2, -16; global_load_dwordx4 v[1:4], v0, s[0:1]; global_store_dwordx4 v0, v[1:4], s[2:3]",
    ),
    (8, 8, "global_load_dwordx2 v[1:2], v0, s[0:1]; global_atomic_swap_x2 v0, v[1:2], s[2:3]"),
    (
        16,
        4,
        "s_mov_b32 s6, -1; s_mov_b32 s7, 0x20000; s_mov_b64 s[4:5], s[0:1]; buffer_load_dwordx4 v[1:4], v0, s[4:7], 0 offen; \
         v_mov_b32 v6, s3; v_add_co_u32 v5, vcc, s2, v0; v_addc_co_u32 v6, vcc, 0, v6, vcc; flat_store_dwordx4 v[5:6], v[1:4]",
    ),
    (
        4,
        4,
        "s_load_dwordx4 s[4:7], s[0:1], 0; v_mov_b32 v1, s4; v_writelane_b32 v1, s5, 1; v_writelane_b32 v1, s6, 2; \
         v_writelane_b32 v1, s7, 3; global_store_dword v0, v1, s[2:3]",
    ),
];

struct Guest {
    page_bytes: usize,
    /// The host's page for each of the guest's.
    frames: Vec<Option<usize>>,
    memory: Vec<u8>,
}

impl Guest {
    fn new(page_bits: u32, random: &mut fastrand::Rng) -> Self {
        let page_bytes = 1 << page_bits;
        let mut frames = Vec::from_iter((0..PAGES).map(Some));
        frames[0] = None;
        random.shuffle(&mut frames);
        let mut memory = vec![0; PAGES * page_bytes + CONTROL + CONTROL_BYTES];
        random.fill(&mut memory[..PAGES * page_bytes]);
        // An entry that is not aligned is as bad as a zero.
        let hole = if random.bool() { 0 } else { BASE + 8 };
        for (page, frame) in frames.iter().enumerate() {
            let entry = frame.map_or(hole, |frame| BASE + (frame * page_bytes) as u64);
            memory[PAGES * page_bytes + TABLE + 8 * page..][..8]
                .copy_from_slice(&entry.to_le_bytes());
        }
        Guest { page_bytes, frames, memory }
    }

    fn place(&self, address: u64) -> Option<usize> {
        let offset = address.checked_sub(WINDOW)? as usize;
        let frame = (*self.frames.get(offset / self.page_bytes)?)?;
        Some(frame * self.page_bytes + offset % self.page_bytes)
    }

    fn run(&mut self, program: &Program, pointers: [u64; 2]) -> Ending {
        let own = PAGES * self.page_bytes;
        self.memory[own + USER_DATA..][..16]
            .copy_from_slice(pointers.map(u64::to_le_bytes).as_flattened());
        let mut parameters = Parameters::default();
        [parameters.page_table, parameters.user_data, parameters.control, parameters.abort] =
            [TABLE, USER_DATA, CONTROL, CONTROL].map(|offset| BASE + (own + offset) as u64);
        (parameters.window, parameters.pages) = (WINDOW, PAGES as u32);
        let memory = &mut self.memory;
        program
            .interpret(Dispatch { parameters, grid: [1; 3], memory, base: BASE, deadline: None })
            .unwrap();
        Ending::read(self.memory.last_chunk().unwrap())
    }
}

fn layout(random: &mut fastrand::Rng, page_bits: u32) -> Layout {
    let mut layout = Layout::new(Target::Gfx900);
    layout.workgroup_size = [LANES as u32, 1, 1];
    layout.inputs.extend((0..4).map(|n| (Register::Scalar(n), Source::UserData(n.into()))));
    layout.inputs.push((Register::Vector(0), Source::WorkitemId(0)));
    layout.addressing = Addressing::Paged { page_bits };
    (layout.unaligned, layout.checked) = (random.bool(), random.bool());
    layout.mapping = if random.bool() { Mapping::Exact } else { Mapping::Narrow };
    layout.optimizations =
        if random.u8(..4) == 0 { Optimizations::NONE } else { Optimizations::ALL };
    if random.bool() {
        layout.places.page_table = Place::StorageBuffer { set: 1, binding: 2 };
    }
    layout
}

#[test]
fn accesses_follow_the_table_across_pages_or_fault() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
    let text = |(size, _, text)| {
        format!("v_mul_u32_u24 v0, {size}, v0; {text}; s_endpgm").replace(';', "\n")
    };
    let codes = assemble_snippets(&COPIES.map(text), "gfx900", Wave::Native).unwrap();
    for ((size, alignment, text), code) in COPIES.into_iter().zip(codes) {
        let words =
            Vec::from_iter(code.unwrap().as_chunks().0.iter().copied().map(u32::from_le_bytes));
        let (length, mut faults) = ((LANES * size) as u64, 0);
        for trial in 0..200 {
            let page_bits = random.u32(12..=14);
            let (layout, mut guest) =
                (layout(&mut random, page_bits), Guest::new(page_bits, &mut random));
            let program = Program::lift(&words, &layout).unwrap();
            if trial < 3 {
                folder.write(
                    "module",
                    bytes(program.to_spirv(&Profile::cautious(32)).unwrap().words),
                );
                spirv_val(&folder.path("module"));
            }

            // Both lie about the start of a page, from the window's first to the one after its last.
            let is_free = layout.unaligned && alignment <= 4 && !text.starts_with("s_load");
            let first = random.u64(..=PAGES as u64);
            let pointers = [first, (first + random.u64(1..=PAGES as u64)) % (PAGES as u64 + 1)]
                .map(|page| {
                    let address = WINDOW + (page << page_bits) - random.u64(..=length);
                    if is_free { address } else { address / alignment * alignment }
                });
            let places = pointers.map(|start| {
                Option::<Vec<_>>::from_iter((start..start + length).map(|at| guest.place(at)))
            });
            let mut expected = guest.memory[..PAGES << page_bits].to_vec();
            let (ending, context) =
                (guest.run(&program, pointers), format!("{text}, trial {trial}"));
            if let [Some(from), Some(to)] = places {
                from.into_iter().zip(to).for_each(|(from, to)| expected[to] = expected[from]);
                assert_eq!(ending, Ending::Finished, "{context}");
                assert!(guest.memory.starts_with(&expected), "{context}");
            } else {
                let is_outside =
                    matches!(ending, Ending::Faulted(it) if it.kind == FaultKind::OutsideBuffers);
                assert!(is_outside, "{context}: {ending:?}");
                faults += 1;
            }
        }
        assert!((30..150).contains(&faults), "{text}: {faults}");
    }
}
