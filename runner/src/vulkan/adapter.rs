//! What each physical device offers, and which one to use.

use std::ffi::{CStr, FromBytesUntilNulError};

use ash::khr::{portability_subset, shader_maximal_reconvergence as reconvergence};
use ash::vk;
use wavelift_translator::Features;

use super::instance::{Instance, NO_DRIVER};
use super::{Attempt, turn};
use crate::Error;
use crate::cache::Key;

/// A Vulkan device, as it describes itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Listing {
    /// The driver's name for the device.
    pub name: String,
    /// The driver's own name and version.
    pub driver: String,
    /// The first thing that shaders need and it lacks.
    pub lacks: Option<&'static str>,
}

/// The Vulkan devices, in the order of their indices.
pub fn list_devices() -> Result<Vec<Listing>, Error> {
    let _turn = turn();
    Ok(Adapter::all(&Instance::new(false)?)?.into_iter().map(|adapter| adapter.listing).collect())
}

pub(super) struct Adapter {
    pub handle: vk::PhysicalDevice,
    pub listing: Listing,
    /// Tells this device under this driver from every other.
    pub identity: Key,
    pub limits: vk::PhysicalDeviceLimits,
    /// The most bytes in one buffer with memory of its own.
    pub max_allocation: u64,
    /// It is layered on another interface, and whoever opens it has to acknowledge that.
    pub is_portability_subset: bool,
    pub queue_family: u32,
    /// Valid bits in the queue's timestamps; zero if it has none.
    pub timestamp_bits: u32,
    /// The most subgroups in a workgroup, if pipelines have to pin the subgroup size.
    pub pinned_subgroups: Option<u32>,
    pub features: Features,
    pub advertises_denormals: bool,
    pub kind: vk::PhysicalDeviceType,
    pub graphics: Graphics,
}

/// What a device has for frames. All of it is enabled.
#[derive(Clone, Copy)]
pub(super) struct Graphics {
    /// The first thing that every draw needs and it lacks.
    pub lacks: Option<&'static str>,
    pub core: vk::PhysicalDeviceFeatures,
    pub mirrors_once: bool,
    pub dynamic_rendering: bool,
}

impl Graphics {
    fn read(offer: &Offer) -> Self {
        let (all, Versions(p11, ..), Versions(_, f12, f13)) =
            (offer.core_features, &offer.properties, &offer.features);
        let has_quads = p11.subgroup_supported_operations.contains(vk::SubgroupFeatureFlags::QUAD)
            && p11.subgroup_supported_stages.contains(vk::ShaderStageFlags::FRAGMENT);
        let draws = offer
            .compute_queue()
            .is_some_and(|(_, it)| it.queue_flags.contains(vk::QueueFlags::GRAPHICS));
        let dynamic_rendering = f13.dynamic_rendering == vk::TRUE;
        let needs = [
            (draws, "a graphics queue"),
            (dynamic_rendering, "dynamicRendering"),
            (has_quads, "quad operations in fragment shaders"),
        ];
        let core = vk::PhysicalDeviceFeatures {
            shader_clip_distance: all.shader_clip_distance,
            shader_cull_distance: all.shader_cull_distance,
            sample_rate_shading: all.sample_rate_shading,
            image_cube_array: all.image_cube_array,
            shader_image_gather_extended: all.shader_image_gather_extended,
            shader_resource_min_lod: all.shader_resource_min_lod,
            shader_storage_image_extended_formats: all.shader_storage_image_extended_formats,
            vertex_pipeline_stores_and_atomics: all.vertex_pipeline_stores_and_atomics,
            fragment_stores_and_atomics: all.fragment_stores_and_atomics,
            sampler_anisotropy: all.sampler_anisotropy,
            texture_compression_bc: all.texture_compression_bc,
            independent_blend: all.independent_blend,
            large_points: all.large_points,
            ..Default::default()
        };
        let mirrors_once = f12.sampler_mirror_clamp_to_edge == vk::TRUE;
        Graphics {
            lacks: needs.into_iter().find(|it| !it.0).map(|it| it.1),
            core,
            mirrors_once,
            dynamic_rendering,
        }
    }

    /// Whether it lacks a feature that a module names. Those that all modules need are there.
    pub fn lacks_feature(&self, name: &str) -> bool {
        let it = self.core;
        let all = [
            ("shaderClipDistance", it.shader_clip_distance),
            ("shaderCullDistance", it.shader_cull_distance),
            ("sampleRateShading", it.sample_rate_shading),
            ("imageCubeArray", it.image_cube_array),
            ("shaderImageGatherExtended", it.shader_image_gather_extended),
            ("shaderResourceMinLod", it.shader_resource_min_lod),
            ("shaderStorageImageExtendedFormats", it.shader_storage_image_extended_formats),
            ("vertexPipelineStoresAndAtomics", it.vertex_pipeline_stores_and_atomics),
            ("fragmentStoresAndAtomics", it.fragment_stores_and_atomics),
        ];
        all.contains(&(name, vk::FALSE))
    }
}

/// The structures of the three Vulkan versions, whether features or properties.
#[derive(Default)]
struct Versions<A, B, C>(A, B, C);

impl Adapter {
    fn all(instance: &Instance) -> Result<Vec<Adapter>, Error> {
        // SAFETY: the instance is alive.
        let handles = match unsafe { instance.raw.enumerate_physical_devices() } {
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => return Err(NO_DRIVER),
            other => other.or_fail("list its devices")?,
        };
        let all: Vec<_> =
            handles.into_iter().map(|handle| Adapter::read(instance, handle)).collect();
        if all.is_empty() { Err(NO_DRIVER) } else { Ok(all) }
    }

    /// By index, by part of a name, or else the fastest kind that is usable.
    pub fn choose(instance: &Instance, choice: Option<&str>) -> Result<Adapter, Error> {
        let all = Adapter::all(instance)?;
        let names: Vec<_> =
            (0..).zip(&all).map(|(i, a)| format!("{i} ({})", a.listing.name)).collect();
        let wanted = choice.unwrap_or_default().to_lowercase();
        // A small number is an index even if it occurs in a name, as the 6 of "256 bits" does.
        let index = wanted.parse::<usize>().ok().filter(|&index| index < 100);
        let matching = all.into_iter().enumerate().filter(|(position, adapter)| match index {
            Some(index) => index == *position,
            None => adapter.listing.name.to_lowercase().contains(&wanted),
        });
        let (_, best) = matching.min_by_key(|(_, adapter)| adapter.rank()).ok_or_else(|| {
            Error::Usage(format!(
                "no device matches `{wanted}`; there are {} and cpu",
                names.join(", ")
            ))
        })?;
        match best.listing.lacks {
            Some(need) => Err(Error::Limit(format!("{} lacks {need}", best.listing.name))),
            None => Ok(best),
        }
    }

    fn rank(&self) -> (bool, usize) {
        use vk::PhysicalDeviceType as Kind;
        let order = [Kind::DISCRETE_GPU, Kind::INTEGRATED_GPU, Kind::VIRTUAL_GPU];
        let position = order.iter().position(|&kind| kind == self.kind);
        (self.listing.lacks.is_some(), position.unwrap_or(order.len()))
    }

    fn read(instance: &Instance, handle: vk::PhysicalDevice) -> Adapter {
        let offer = Offer::read(&instance.raw, handle);
        let Versions(v11, v12, v13) = &offer.properties;
        let queue = offer.compute_queue();
        let pins = v13.min_subgroup_size != v13.max_subgroup_size
            && v13.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
        // The wider the subgroup, the fewer lanes an invocation carries, up to a whole wave.
        let widest = v13.max_subgroup_size.min(64).max(v13.min_subgroup_size);
        let mut features = Features::new(if pins { widest } else { v11.subgroup_size });
        features.float64 = [
            offer.core_features.shader_float64,
            v12.shader_rounding_mode_rte_float64,
            v12.shader_signed_zero_inf_nan_preserve_float64,
        ] == [vk::TRUE; 3];
        features.is_cpu = offer.core.device_type == vk::PhysicalDeviceType::CPU;
        features.shared_bytes = offer.core.limits.max_compute_shared_memory_size;
        features.atomics64 = offer.features.1.shader_buffer_int64_atomics == vk::TRUE;
        features.maximal_reconvergence = offer.maximal_reconvergence;
        // Where the widths cannot differ, declaring the mode for 32 bits alone is not allowed.
        let advertises_denormals = v12.shader_denorm_preserve_float32 == vk::TRUE
            && v12.denorm_behavior_independence != vk::ShaderFloatControlsIndependence::NONE;
        // NVIDIA honours the declaration without advertising it, which the probe then confirms.
        features.denorm_preserve =
            advertises_denormals || v12.driver_id == vk::DriverId::NVIDIA_PROPRIETARY;
        let driver = [v12.driver_name_as_c_str(), v12.driver_info_as_c_str()].map(text).join(" ");
        let (core, name) = (&offer.core, text(offer.core.device_name_as_c_str()));
        let numbers = [core.vendor_id, core.device_id, core.driver_version, core.api_version];
        let uuids = [v11.device_uuid, v11.driver_uuid, core.pipeline_cache_uuid];
        let identity = Key::new([
            numbers.map(u32::to_le_bytes).as_flattened(),
            uuids.as_flattened(),
            name.as_bytes(),
            driver.as_bytes(),
        ]);
        Adapter {
            handle,
            identity,
            listing: Listing { name, driver, lacks: offer.lacks() },
            limits: offer.core.limits,
            max_allocation: v11.max_memory_allocation_size.min(v13.max_buffer_size),
            is_portability_subset: offer.is_portability_subset,
            queue_family: queue.map_or(0, |(index, _)| index),
            timestamp_bits: queue.map_or(0, |(_, family)| family.timestamp_valid_bits),
            pinned_subgroups: pins.then_some(v13.max_compute_workgroup_subgroups),
            features,
            advertises_denormals,
            kind: offer.core.device_type,
            graphics: Graphics::read(&offer),
        }
    }
}

fn text(name: Result<&CStr, FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// A physical device's answers. Before Vulkan 1.3, only `core` is filled in.
#[derive(Default)]
struct Offer {
    core: vk::PhysicalDeviceProperties,
    core_features: vk::PhysicalDeviceFeatures,
    properties: Versions<
        vk::PhysicalDeviceVulkan11Properties<'static>,
        vk::PhysicalDeviceVulkan12Properties<'static>,
        vk::PhysicalDeviceVulkan13Properties<'static>,
    >,
    features: Versions<
        vk::PhysicalDeviceVulkan11Features<'static>,
        vk::PhysicalDeviceVulkan12Features<'static>,
        vk::PhysicalDeviceVulkan13Features<'static>,
    >,
    queue_families: Vec<vk::QueueFamilyProperties>,
    maximal_reconvergence: bool,
    is_portability_subset: bool,
}

impl Offer {
    fn read(instance: &ash::Instance, handle: vk::PhysicalDevice) -> Offer {
        // SAFETY: the handle comes from this instance.
        let core = unsafe { instance.get_physical_device_properties(handle) };
        let mut offer = Offer { core, ..Offer::default() };
        if core.api_version < vk::API_VERSION_1_3 {
            return offer;
        }
        let Versions(v11, v12, v13) = &mut offer.properties;
        let mut properties =
            vk::PhysicalDeviceProperties2::default().push_next(v11).push_next(v12).push_next(v13);
        let Versions(v11, v12, v13) = &mut offer.features;
        let mut features =
            vk::PhysicalDeviceFeatures2::default().push_next(v11).push_next(v12).push_next(v13);
        // SAFETY: as above, and the device knows every chained structure. The chains' pointers
        // are not followed again.
        let extensions = unsafe {
            instance.get_physical_device_properties2(handle, &mut properties);
            instance.get_physical_device_features2(handle, &mut features);
            offer.queue_families = instance.get_physical_device_queue_family_properties(handle);
            instance.enumerate_device_extension_properties(handle).unwrap_or_default()
        };
        offer.core_features = features.features;
        let has = |name| extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        // The extension's one feature is mandatory.
        offer.maximal_reconvergence = has(reconvergence::NAME);
        offer.is_portability_subset = has(portability_subset::NAME);
        offer
    }

    fn compute_queue(&self) -> Option<(u32, &vk::QueueFamilyProperties)> {
        let families = (0..).zip(&self.queue_families);
        let computing = families.filter(|(_, it)| it.queue_flags.contains(vk::QueueFlags::COMPUTE));
        computing.min_by_key(|(_, it)| !it.queue_flags.contains(vk::QueueFlags::GRAPHICS))
    }

    fn lacks(&self) -> Option<&'static str> {
        use vk::SubgroupFeatureFlags as Subgroup;
        let (Versions(p11, p12, _), Versions(f11, f12, f13)) = (&self.properties, &self.features);
        let subgroup_operations =
            Subgroup::BASIC | Subgroup::VOTE | Subgroup::BALLOT | Subgroup::SHUFFLE;
        let has_subgroups = p11.subgroup_supported_operations.contains(subgroup_operations)
            && p11.subgroup_supported_stages.contains(vk::ShaderStageFlags::COMPUTE);
        let needs = [
            ((self.core.api_version >= vk::API_VERSION_1_3).into(), "Vulkan 1.3"),
            (self.compute_queue().is_some().into(), "a compute queue"),
            (self.core_features.shader_int64, "shaderInt64"),
            (f11.storage_buffer16_bit_access, "storageBuffer16BitAccess"),
            (f12.storage_buffer8_bit_access, "storageBuffer8BitAccess"),
            (f12.buffer_device_address, "bufferDeviceAddress"),
            (f12.vulkan_memory_model, "vulkanMemoryModel"),
            (f12.vulkan_memory_model_device_scope, "vulkanMemoryModelDeviceScope"),
            (f13.subgroup_size_control, "subgroupSizeControl"),
            (f13.compute_full_subgroups, "computeFullSubgroups"),
            (p12.shader_rounding_mode_rte_float32, "shaderRoundingModeRTEFloat32"),
            (
                p12.shader_signed_zero_inf_nan_preserve_float32,
                "shaderSignedZeroInfNanPreserveFloat32",
            ),
            (has_subgroups.into(), "subgroup vote, ballot and shuffle"),
            // Wider than that, some versions misreport their subgroups, and some crash.
            (
                (p12.driver_id != vk::DriverId::MESA_LLVMPIPE || p11.subgroup_size <= 8).into(),
                "sound code for vectors of over 256 bits; unset LP_NATIVE_VECTOR_WIDTH",
            ),
        ];
        needs.into_iter().find(|&(has, _)| has == vk::FALSE).map(|(_, need)| need)
    }
}
