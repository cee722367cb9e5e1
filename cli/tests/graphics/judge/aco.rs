//! Reads RADV's listing of a pipeline: the machine code, and the registers that the driver would set.

use serde_json::{Value, json};

/// A processor, as wavelift and as RADV name it.
#[derive(Clone, Copy)]
pub struct Chip {
    pub target: &'static str,
    pub family: &'static str,
    /// Of every pointer that RADV passes.
    pub address_high: u32,
}

pub const CHIPS: [Chip; 4] = [
    Chip { target: "gfx700", family: "bonaire", address_high: 0 },
    Chip { target: "gfx900", family: "vega10", address_high: 0xffff_8000 },
    Chip { target: "gfx1010", family: "navi10", address_high: 0xffff_8000 },
    Chip { target: "gfx1030", family: "navi21", address_high: 0xffff_8000 },
];

/// Singles flush their denormals and the others keep them, with DX10's clamp.
const RESOURCES: u32 = 0xc0 << 12 | 1 << 21;
const INTEGER_FACE: u32 = 1 << 24;

pub struct Listing<'a> {
    /// A `VkShaderStageFlagBits`.
    pub stage: u32,
    lanes: u32,
    text: &'a str,
}

pub fn stages(listing: &str) -> impl Iterator<Item = Listing<'_>> {
    listing.split("=== stage ").skip(1).map(|text| {
        let mut numbers = text.split_whitespace().map(|it| it.parse().unwrap());
        Listing { stage: numbers.next().unwrap(), lanes: numbers.next().unwrap(), text }
    })
}

impl Listing<'_> {
    fn section(&self, name: &str) -> &str {
        self.text.split("=== ").find(|it| it.starts_with(name)).unwrap()
    }

    /// With its constant data, which from gfx10 on follows three spare cache lines.
    pub fn code(&self, chip: Chip) -> Vec<u8> {
        let listing = self.section("Assembly");
        let (code, data) = listing.split_once("/* constant data */").unwrap_or((listing, ""));
        let words = |text: &str, mark| {
            let (mut all, mut last) = (Vec::new(), Vec::new());
            for line in text.lines() {
                if let Some((_, rest)) = line.split_once(mark) {
                    last = rest
                        .split_whitespace()
                        .map(|it| u32::from_str_radix(it, 16).unwrap())
                        .collect();
                    all.extend(&last);
                } else if let Some((_, rest)) = line.split_once("(then repeated ") {
                    all.extend(last.repeat(rest.split(' ').next().unwrap().parse().unwrap()));
                }
            }
            all
        };
        let mut all = words(code, ';');
        if chip.family.starts_with("navi") {
            all.resize((all.len() + 48).next_multiple_of(16), 0xbf9f_0000);
        }
        all.into_iter().chain(words(data, ']')).flat_map(u32::to_le_bytes).collect()
    }

    /// How many registers of one file the code starts with.
    fn arguments(&self, file: char) -> u32 {
        let line = self.section("ACO IR").lines().find(|it| it.ends_with("p_startpgm")).unwrap();
        let sizes =
            line.split_whitespace().filter_map(|it| it.strip_prefix(file)?.strip_suffix(':'));
        sizes.map(|it| it.parse::<u32>().unwrap()).sum()
    }

    fn intrinsics<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.section("NIR").lines().filter(move |it| it.contains(&format!("intrinsic {name} ")))
    }

    fn has(&self, intrinsic: &str) -> bool {
        self.intrinsics(intrinsic).next().is_some()
    }

    /// A bit for each component of an intrinsic's result that is read.
    fn components(&self, intrinsic: &str) -> u32 {
        let names = self
            .intrinsics(intrinsic)
            .filter_map(|line| line.split(' ').find(|it| it.starts_with("ssa_")));
        let words = || self.section("NIR").split([' ', ',', '(', ')', '\n']);
        let swizzles = names.flat_map(|name| {
            words().filter_map(move |it| it.strip_prefix(name)?.strip_prefix('.'))
        });
        swizzles.flat_map(str::chars).fold(0, |all, it| all | 1 << "xyzw".find(it).unwrap())
    }

    /// `SPI_PS_INPUT_ENA`. The listing shows only how many registers that loads.
    fn pixel_inputs(&self) -> u32 {
        let mut inputs =
            self.components("load_frag_coord") << 8 | u32::from(self.has("load_front_face")) << 12;
        for (place, bits) in [("sample", 1), ("pixel", 2), ("centroid", 4)] {
            for line in self.intrinsics(&format!("load_barycentric_{place}")) {
                inputs |= if line.contains("interp_mode=3") { bits << 4 } else { bits };
            }
        }
        // The hardware needs some pair of coordinates, and for W one with perspective.
        if inputs & 0x7f == 0 || inputs & 0x80f == 0x800 {
            inputs |= 2;
        }
        // The scenes read no other register in this way than the coverage.
        inputs |= if self.has("load_vector_arg_amd") { 3 << 13 } else { 0 };
        assert_eq!(
            inputs.count_ones() + (inputs & 0x7f).count_ones(),
            self.arguments('v'),
            "{}",
            self.text
        );
        inputs
    }

    /// As a scene file has it. The buffers `vertices` and `set` have the descriptors.
    pub fn entry(&self, file: &str, [vertices, set]: [Option<&str>; 2]) -> Value {
        // The wave's scratch offset comes last, and before that a pixel's mask or a workgroup's place.
        let axes = self.components("load_workgroup_id");
        let count = self.arguments('s') - 1 - u32::from(self.stage == 16) - axes.count_ones();
        let mut user_data = vec![json!(0); count as usize];
        if self.stage == 1 && self.has("load_input") {
            user_data[2] = json!({"pointer32": vertices});
        }
        if self.has("load_scalar_arg_amd") {
            user_data[count as usize - 1] = json!({"pointer32": set});
        }
        let registers = match self.stage {
            1 => {
                json!({"SPI_SHADER_PGM_RSRC1_VS": RESOURCES, "SPI_SHADER_PGM_RSRC2_VS": count << 1})
            }
            16 => json!({
                "SPI_SHADER_PGM_RSRC1_PS": RESOURCES,
                "SPI_SHADER_PGM_RSRC2_PS": count << 1,
                "SPI_PS_INPUT_ENA": self.pixel_inputs(),
                "SPI_BARYC_CNTL": INTEGER_FACE,
            }),
            _ => {
                let line =
                    self.section("NIR").lines().find_map(|it| it.strip_prefix("shared-size: "));
                let blocks = line.map_or(0, |it| it.parse::<u32>().unwrap().div_ceil(512));
                json!({"COMPUTE_PGM_RSRC1": RESOURCES, "COMPUTE_PGM_RSRC2": count << 1 | axes << 7 | 2 << 11 | blocks << 15})
            }
        };
        json!({"file": file, "raw": true, "wave": self.lanes, "registers": registers, "user_data": user_data})
    }
}
