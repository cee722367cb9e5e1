//! Random global, scratch, flat and scalar addresses, and the bytes that they mean.

use wavelift_translator::Target;
use wavelift_translator::interface::{PRIVATE_APERTURE, SHARED_APERTURE};

use super::bench::{Bench, Cells, Registers, SCRATCH, SIZE};

/// The size of an access, and what its address has to be a multiple of.
#[derive(Clone, Copy)]
pub struct Span {
    pub bytes: usize,
    pub alignment: usize,
}

pub struct Address {
    /// The operands before the data, if the data does not come first, and those after it.
    pub operands: [String; 2],
    pub modifiers: String,
    /// The instruction's own offset.
    pub offset: i64,
    /// It goes through a descriptor with no format.
    pub is_null: bool,
    /// For each lane; `None` if it would fault.
    pub cells: Vec<Option<Cells>>,
}

impl Span {
    /// Some place for it in a memory of this size.
    pub fn place(self, bench: &mut Bench, size: usize) -> usize {
        bench.rng.usize(..=(size - self.bytes) / self.alignment) * self.alignment
    }

    pub fn places(self, bench: &mut Bench, size: usize) -> Vec<usize> {
        bench.lanes().map(|_| self.place(bench, size)).collect()
    }

    pub fn cells(self, start: usize) -> Option<Cells> {
        Some((start..start + self.bytes).map(Some).collect())
    }

    /// Before gfx9, the LDS and scratch memory have no unaligned accesses, and a wide one in the
    /// LDS is aligned as a whole.
    pub fn on_chip(self, bench: &Bench) -> Span {
        let alignment = self.bytes.next_power_of_two();
        if bench.generation < 9 { Span { alignment, ..self } } else { self }
    }

    pub fn in_scratch(self, lane: usize, place: usize) -> Option<Cells> {
        self.cells(2 * SIZE + SCRATCH * lane + place)
    }
}

impl Address {
    pub fn scalar(operands: [String; 2], cells: Option<Cells>) -> Address {
        Address { modifiers: String::new(), ..address(operands, 0, vec![cells]) }
    }
}

fn address(operands: [String; 2], offset: i64, cells: Vec<Option<Cells>>) -> Address {
    Address { operands, modifiers: format!("offset:{offset}"), offset, is_null: false, cells }
}

/// Register pairs with these numbers, plus the buffer's address where the flag is set.
pub fn pointers(bench: &mut Bench, all: Vec<(i64, bool)>) -> Registers {
    let flags = bench.vector(all.iter().map(|it| it.1.into()));
    let pair =
        bench.registers(all.iter().map(|it| vec![it.0 as u32, (it.0 >> 32) as u32]).collect());
    bench.line(format!("v_mad_u64_u32 {pair}, {}, s0, {flags}, {pair}", bench.machine.vcc()));
    bench.line(format!("v_mad_u32_u24 v{0}, s1, {flags}, v{0}", pair.first + 1));
    pair
}

/// A scalar pair that is so many bytes past the buffer's address.
pub fn base(bench: &mut Bench, distance: i64) -> Registers {
    let pair = bench.registers(vec![vec![distance as u32, (distance >> 32) as u32]]);
    bench.line(format!("s_add_u32 s{0}, s{0}, s0", pair.first));
    bench.line(format!("s_addc_u32 s{0}, s{0}, s1", pair.first + 1));
    pair
}

pub fn global(bench: &mut Bench, span: Span, by_lane: bool) -> Address {
    let (offset, mut places) = (4 * bench.rng.i64(-100..100), span.places(bench, SIZE));
    let operands = if by_lane {
        places = bench.lanes().map(|lane| 40 + 4 * lane).collect();
        [String::new(), base(bench, 40 - offset).to_string()]
    } else if bench.rng.bool() {
        let all = places.iter().map(|&place| (place as i64 - offset, true)).collect();
        [pointers(bench, all).to_string(), "off".into()]
    } else {
        // The vector register is unsigned.
        let vector = bench.vector(places.iter().map(|&place| place as u32 + (1 << 31)));
        [vector, base(bench, -offset - (1 << 31))].map(|it| it.to_string())
    };
    address(operands, offset, places.into_iter().map(|place| span.cells(place)).collect())
}

pub fn scratch(bench: &mut Bench, span: Span) -> Address {
    bench.has_scratch = true;
    let (mut offset, mut places) = (4 * bench.rng.i64(-3..9), span.places(bench, SCRATCH));
    let form = bench.rng.u8(..match bench.machine.target {
        Target::Gfx1100 => 4,
        Target::Gfx1030 => 3,
        _ => 2,
    });
    if form == 1 || form == 2 {
        places = vec![places[0]; places.len()];
    }
    let rest: Vec<_> = places.iter().map(|&place| (place as i64 - offset) as u32).collect();
    let operands = match form {
        0 => [bench.vector(rest).to_string(), "off".into()],
        1 => ["off".into(), bench.scalar(rest[0]).to_string()],
        2 => {
            offset = places[0] as i64;
            ["off".into(), "off".into()]
        }
        _ => {
            let share = 4 * bench.rng.u32(1..4);
            let vector = bench.vector(rest.iter().map(|it| it.wrapping_sub(share)));
            [vector, bench.scalar(share)].map(|it| it.to_string())
        }
    };
    address(operands, offset, bench.lanes().map(|it| span.in_scratch(it, places[it])).collect())
}

/// Each lane has a space of its own choice. Scratch memory has no 64-bit atomics.
pub fn flat(bench: &mut Bench, span: Span) -> Address {
    (bench.has_lds, bench.has_scratch) = (bench.rng.u8(..4) > 0, bench.rng.u8(..4) > 0);
    let has_offset = bench.generation > 8 && bench.machine.target != Target::Gfx1010;
    let (offset, inner) = (4 * bench.rng.usize(..3) * usize::from(has_offset), span.on_chip(bench));
    let lanes = bench.lanes();
    let lane = |lane| {
        let [small, local] = [SCRATCH, SIZE].map(|size| inner.place(bench, size));
        let large = span.place(bench, SIZE);
        let within =
            |aperture, place| ((i64::from(aperture) << 32) + (place - offset) as i64, false);
        match bench.rng.u8(..3) {
            0 if bench.has_lds && local >= offset => {
                (within(SHARED_APERTURE, local), span.cells(SIZE + local))
            }
            1 if bench.has_scratch && small >= offset && span.alignment < 8 => {
                (within(PRIVATE_APERTURE, small), span.in_scratch(lane, small))
            }
            _ => ((large as i64 - offset as i64, true), span.cells(large)),
        }
    };
    let (all, cells): (Vec<_>, Vec<_>) = lanes.map(lane).unzip();
    let pair = pointers(bench, all);
    address([pair.to_string(), String::new()], offset as i64, cells)
}

/// A scalar instruction's offset operands, and the bytes that the register and the constant add.
pub fn scalar_offsets(bench: &mut Bench, scale: usize) -> (String, [usize; 2]) {
    let (register, constant) = (bench.rng.usize(..64), bench.rng.usize(1..64));
    // gfx803 has only M0 as the register of a store.
    let is_m0 = bench.rng.u8(..4) == 0 || bench.generation == 8 && bench.mnemonic.contains("store");
    bench.m0 = register as u32;
    let name = if is_m0 { "m0".into() } else { bench.scalar(register as u32).to_string() };
    match bench.rng.u8(..if bench.generation < 9 { 2 } else { 3 }) {
        // gfx700 counts words, and needs a literal for 256 or more.
        0 if bench.generation == 7 => {
            let words = constant + bench.choose(&[0, 192, 300]);
            (words.to_string(), [0, 4 * words])
        }
        0 => (constant.to_string(), [0, constant]),
        1 => (name, [register * scale, 0]),
        _ => (format!("{name} offset:{constant}"), [register * scale, constant]),
    }
}

/// Each term has low bits that must not add up.
pub fn scalar(bench: &mut Bench, span: Span, scale: usize) -> Address {
    let place = Span { alignment: span.alignment.max(4), ..span }.place(bench, SIZE);
    let (text, [register, constant]) = scalar_offsets(bench, scale);
    let odd = bench.choose(&[0, 0, 0, 3]);
    let base = base(bench, (place + odd) as i64 - (register / 4 * 4 + constant / 4 * 4) as i64);
    let operands = [String::new(), format!("{base}, {text}")];
    Address::scalar(operands, span.cells(place))
}
