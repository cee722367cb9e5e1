//! Makes a scene file with ACO's code from a scene, and the two frames that have to agree.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, from_value, json};
use wavelift_objects::CodeObject;
use wavelift_runner::draw::{self, Foreign, ForeignBinding, Frame, Renderer, StageKind};
use wavelift_runner::scene::{self as file, Files, ImageItem, SamplerItem};
use wavelift_translator::{Mapping, Optimizations, TexelFormat};

use super::aco::{self, Chip};
use super::scene::{Agreement, Binding, Pass, Scene};
use super::tools;

/// How the code is translated. Speed also needs a device that is opened for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Default,
    /// With the exact mapping, and with no optimization.
    Plain,
    Unchecked,
}

pub fn format(name: &str) -> TexelFormat {
    TexelFormat::named(name).unwrap()
}

/// A scene file, and the files that it names.
pub struct Frames<'a> {
    scene: &'a Scene,
    description: Value,
    files: BTreeMap<String, Vec<u8>>,
}

fn stages(pass: &Pass) -> &'static [(StageKind, u32)] {
    match pass.state["targets"].as_array() {
        None => &[(StageKind::Compute, 32)],
        Some(targets) if targets.is_empty() => &[(StageKind::Vertex, 1)],
        Some(_) => &[(StageKind::Vertex, 1), (StageKind::Fragment, 16)],
    }
}

/// The code in `SPI_SHADER_COL_FORMAT` that RADV chooses for a target.
fn export_format(name: &str) -> u32 {
    match name {
        "r32_float" | "r32_uint" => 1,
        "rg32_float" => 2,
        "rgba8_unorm" | "rgba8_srgb" | "rgba16_float" | "rgb10a2_unorm" => 4,
        "rgba16_unorm" => 5,
        "rgba16_snorm" => 6,
        "rgba8_uint" | "rgba16_uint" => 7,
        "rgba16_sint" => 8,
        "rgba32_float" | "rgba32_uint" | "rgba32_sint" => 9,
        _ => panic!("no export is known for {name}"),
    }
}

/// As RADV lays a set out.
fn descriptor_set(bindings: &[Binding]) -> Vec<Value> {
    let (mut items, mut end) = (Vec::new(), 0u32);
    for binding in bindings {
        let (alignment, size, own) = match binding {
            Binding::Uniform(name) | Binding::Storage(name) => {
                (16, 16, vec![json!({"buffer": {"name": name}})])
            }
            Binding::Sampled(image, sampler) => (
                32,
                96,
                vec![json!({"image": image}), json!({"zeros": 48}), json!({"sampler": sampler})],
            ),
            Binding::Image(image) => (32, 32, vec![json!({"image": image})]),
        };
        items.push(json!({"at": end.next_multiple_of(alignment)}));
        items.extend(own);
        end = end.next_multiple_of(alignment) + size;
    }
    items
}

impl<'a> Frames<'a> {
    pub fn compile(scene: &'a Scene, chip: Chip) -> Self {
        let buffers =
            BTreeMap::from_iter(scene.buffers.iter().map(|name| (name, json!([{"file": name}]))));
        let description = json!({
            "version": 1, "target": chip.target, "address_high": chip.address_high,
            "textures": scene.textures, "buffers": buffers, "passes": [], "output": scene.results[0].0,
        });
        let mut this = Frames { scene, description, files: scene.files.clone() };
        (1..).zip(&scene.passes).for_each(|(number, pass)| this.add(number, pass, chip));
        this
    }

    fn targets<'p>(
        &self,
        pass: &'p Pass,
    ) -> impl Iterator<Item = (&'p Value, &'a Value)> + use<'a, 'p> {
        let (all, scene) = (pass.state["targets"].as_array().into_iter().flatten(), self.scene);
        all.map(move |it| (it, &scene.textures[it["texture"].as_str().unwrap()]))
    }

    /// For `aco.c`.
    fn arguments(&self, pass: &Pass) -> Vec<String> {
        let mut all = Vec::new();
        for (kind, flag) in stages(pass) {
            all.extend([
                "stage".into(),
                flag.to_string(),
                tools::glslang(pass.source, kind.name()).display().to_string(),
            ]);
        }
        let mut add = |word: &str, numbers: &[u32]| {
            all.extend([word.into()].into_iter().chain(numbers.iter().map(u32::to_string)))
        };
        for binding in &pass.bindings {
            let kind = match binding {
                Binding::Sampled(..) => 1,
                Binding::Image(_) => 3,
                Binding::Uniform(_) => 6,
                Binding::Storage(_) => 7,
            };
            add("binding", &[kind]);
        }
        for it in &pass.attributes {
            add(
                "attribute",
                &[format(it.format).vulkan, it.offset, it.stride, it.is_per_instance.into()],
            );
        }
        for (target, texture) in self.targets(pass) {
            add(
                "target",
                &[
                    format(texture["format"].as_str().unwrap()).vulkan,
                    target["blend"].is_array().into(),
                ],
            );
            add("samples", &[texture["samples"].as_u64().unwrap_or(1) as u32]);
        }
        if pass.state["depth"].is_object() {
            add("depth", &[126]);
        }
        if pass.state["topology"] == "points" {
            add("topology", &[0]);
        }
        all
    }

    fn add(&mut self, number: u32, pass: &Pass, chip: Chip) {
        let [vertices, set] = ["vertices", "set"].map(|it| format!("{it}-{number}"));
        let table = pass
            .attributes
            .iter()
            .map(|it| json!({"buffer": {"name": it.buffer, "stride": it.stride}}));
        self.description["buffers"][&vertices] = table.collect();
        self.description["buffers"][&set] = descriptor_set(&pass.bindings).into();
        let (mut entry, listing) =
            (pass.state.clone(), tools::radv(chip.family, &self.arguments(pass)));
        for stage in aco::stages(&listing) {
            let Some((kind, _)) = stages(pass).iter().find(|it| it.1 == stage.stage) else {
                continue;
            };
            let file = format!("{number}-{}.bin", kind.name());
            let mut shader = stage.entry(&file, [Some(&vertices), Some(&set)]);
            let formats =
                self.targets(pass).map(|it| export_format(it.1["format"].as_str().unwrap()));
            match kind {
                StageKind::Vertex => {
                    shader["registers"]["PA_CL_VS_OUT_CNTL"] = pass.out_control.into()
                }
                StageKind::Fragment => {
                    shader["registers"]["SPI_SHADER_COL_FORMAT"] =
                        (0..).zip(formats).map(|(at, it)| it << (4 * at)).sum::<u32>().into();
                }
                _ => shader["block"] = json!([8, 8, 1]),
            }
            self.files.insert(file, stage.code(chip));
            entry[kind.name()] = shader;
        }
        self.description["passes"].as_array_mut().unwrap().push(entry);
    }

    /// Writes `scene.json` and its files, for `wavelift render`.
    pub fn save(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join("scene.json"), format!("{:#}\n", self.description)).unwrap();
        self.files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
    }

    pub fn translated(&self, mode: Mode) -> Frame {
        let mut frame =
            from_value::<file::Scene>(self.description.clone()).unwrap().build(self).unwrap();
        for layout in
            frame.passes.iter_mut().flat_map(|it| &mut it.shaders).map(|it| &mut it.layout)
        {
            match mode {
                Mode::Default => {}
                Mode::Plain => {
                    (layout.mapping, layout.optimizations) = (Mapping::Exact, Optimizations::NONE)
                }
                Mode::Unchecked => layout.checked = false,
            }
        }
        frame
    }

    /// The same frame, with glslang's SPIR-V in place of ACO's code.
    pub fn direct(&self) -> Frame {
        let mut frame = self.translated(Mode::Default);
        for (place, pass) in self.scene.passes.iter().enumerate() {
            let words = |kind: StageKind| {
                let bytes = fs::read(tools::glslang(pass.source, kind.name())).unwrap();
                bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
            };
            let view = |image: &Value| {
                from_value::<ImageItem>(image.clone()).unwrap().view(&frame).unwrap()
            };
            let bindings = pass.bindings.iter().map(|binding| match binding {
                Binding::Uniform(name) => ForeignBinding::Uniform(frame.buffer(name, 0).unwrap()),
                Binding::Storage(name) => ForeignBinding::Storage(frame.buffer(name, 0).unwrap()),
                Binding::Image(image) => ForeignBinding::Image(view(image), None),
                Binding::Sampled(image, sampler) => ForeignBinding::Image(
                    view(image),
                    Some(from_value::<SamplerItem>(sampler.clone()).unwrap().sampler().unwrap()),
                ),
            });
            let attributes = pass.attributes.iter().map(|it| draw::Attribute {
                address: frame.buffer(it.buffer, it.offset).unwrap().start,
                stride: it.stride,
                format: format(it.format),
                is_per_instance: it.is_per_instance,
            });
            let stages = stages(pass).iter().map(|&(kind, _)| (kind, words(kind))).collect();
            frame.passes[place].foreign = Some(Foreign {
                stages,
                bindings: bindings.collect(),
                attributes: attributes.collect(),
            });
        }
        frame
    }
}

impl Files for Frames<'_> {
    fn data(&self, name: &str) -> Result<Vec<u8>, String> {
        Ok(self.files[name].clone())
    }

    fn code(
        &self,
        name: &str,
        target: Option<&str>,
        _: bool,
        _: Option<u32>,
    ) -> Result<Arc<CodeObject>, String> {
        Ok(CodeObject::from_machine_code(
            self.files[name].clone(),
            target.unwrap().parse().unwrap(),
        )
        .into())
    }
}

/// A line for each of a scene's results that two renderers do not agree on as they should.
pub fn differences(scene: &Scene, [direct, translated]: [&Renderer; 2]) -> Vec<String> {
    let compare = |&(name, agreement): &(&str, Agreement)| {
        let texels =
            [direct, translated].map(|it| it.texels(it.frame().texture(name).unwrap()).unwrap());
        let (width, bytes) = (texels[0].size[0] as usize, texels[0].format.bytes as usize);
        let [wanted, got] = texels.each_ref().map(|it| it.numbers().unwrap());
        let changes = wanted.windows(2).filter(|pair| pair[0] != pair[1]).count();
        assert!(changes >= width / 2, "the direct `{name}` is too plain to show anything");
        let differs = |&at: &usize| match agreement {
            Agreement::Bits => {
                texels[0].bytes[at * bytes..][..bytes] != texels[1].bytes[at * bytes..][..bytes]
            }
            _ => !(0..4)
                .all(|channel| (wanted[at][channel] - got[at][channel]).abs() < 1.001 / 255.0),
        };
        let differing = Vec::from_iter((0..wanted.len()).filter(differs));
        let allowed = if let Agreement::Mostly(share, _) = agreement {
            wanted.len() * share as usize / 10_000
        } else {
            0
        };
        differing.first().filter(|_| differing.len() > allowed).map(|&at| {
            let (x, y, count) = (at % width, at / width, differing.len());
            format!(
                "{count} of {} pixels of `{name}` differ; {x},{y} is {:?}, and not {:?}",
                wanted.len(),
                got[at],
                wanted[at]
            )
        })
    };
    scene.results.iter().filter_map(compare).collect()
}
