/* wavelift: translates AMD GPU machine code to SPIR-V. docs/embedding.md is the guide.
 *
 * - Any thread may call any function at any time. Profiles and modules never change, so threads may
 *   share them. On x86 and Arm64, a thread's floating-point control register may hold anything; it is
 *   the default one during a call, and is then restored. Elsewhere it has to be the default one.
 * - A pointer must be valid for what it describes. An array may be NULL if its count is zero. Any
 *   other NULL is WAVELIFT_INVALID_ARGUMENT, unless it is said to be allowed.
 * - Nothing that is passed in is kept after the call.
 * - After a failure, `wavelift_last_error` says why, and a result that is a pointer is NULL.
 * - A struct with a `size` may grow at its end, so fill it with its `init` function first. Later
 *   releases may add values to any set of constants. Structs that come in arrays never grow.
 */

#ifndef WAVELIFT_H
#define WAVELIFT_H

/* Generated from capi/src by `make header`. */

#include <stddef.h>
#include <stdint.h>

// The size of the control block.
#define WAVELIFT_CONTROL_BYTES 512

// The size of a page, where guest pointers are device addresses.
#define WAVELIFT_PAGE_BYTES 4096

// Flat addresses with this high word are offsets in the workgroup's LDS.
#define WAVELIFT_SHARED_APERTURE 65536

// Flat addresses with this high word are offsets in the work-item's scratch memory.
#define WAVELIFT_PRIVATE_APERTURE 131072

// Every wave ran to its end. Only then does memory hold the guest's results.
#define WAVELIFT_ENDING_FINISHED 0

// An instruction was not carried out.
#define WAVELIFT_ENDING_FAULTED 1

// The host set the abort flag.
#define WAVELIFT_ENDING_ABORTED 2

// The driver left a loop before its time.
#define WAVELIFT_ENDING_LOOP_CUT 3

// Bets were lost. Translate without them, and start again from the memory as it was.
#define WAVELIFT_ENDING_LOST 4

// Part of an access is not allowed by the page table.
#define WAVELIFT_FAULT_OUTSIDE_BUFFERS 1

// An address is not a multiple of its element's size.
#define WAVELIFT_FAULT_MISALIGNED 2

// Bits of MODE were set that are not modelled.
#define WAVELIFT_FAULT_MODE 3

// Part of an access lies outside the work-item's scratch memory.
#define WAVELIFT_FAULT_OUTSIDE_SCRATCH 4

// A flat access lies outside the LDS.
#define WAVELIFT_FAULT_OUTSIDE_LDS 5

// An `s_trap`.
#define WAVELIFT_FAULT_TRAP 6

// A computed jump led to code that was not translated for it.
#define WAVELIFT_FAULT_JUMP 7

// A descriptor is of a kind that is not modelled.
#define WAVELIFT_FAULT_DESCRIPTOR 8

// A pixel that is shaded only for its neighbours wrote memory, which Vulkan would drop.
#define WAVELIFT_FAULT_HELPER 9

// A result depends on a register that Vulkan has no value for.
#define WAVELIFT_FAULT_UNAVAILABLE 10

// The lanes of a quad gave different gradients to an instruction that takes one for all.
#define WAVELIFT_FAULT_GRADIENTS 11

// A sample names a layer by a fraction that cards round in different ways.
#define WAVELIFT_FAULT_LAYER 12

// A view has all the levels of its descriptor.
#define WAVELIFT_ALL_LEVELS 4294967295

// The low word of VCC. These numbers are wavelift's, and not an instruction set's.
#define WAVELIFT_VCC_LO 1

// Its high word.
#define WAVELIFT_VCC_HI 2

// The low word of EXEC.
#define WAVELIFT_EXEC_LO 3

// Its high word.
#define WAVELIFT_EXEC_HI 4

// M0.
#define WAVELIFT_M0 5

// SCC.
#define WAVELIFT_SCC 6

// Add n for `sn`.
#define WAVELIFT_S0 4096

// Add n for `vn`.
#define WAVELIFT_V0 8192

// `value` itself.
#define WAVELIFT_SOURCE_CONSTANT 1

// That word of the user data, read when the shader runs.
#define WAVELIFT_SOURCE_USER_DATA 2

// One word of the user data for each work-item of the workgroup, from that word on.
#define WAVELIFT_SOURCE_LANE_DATA 3

// The workgroup's position along that axis, from 0 to 2.
#define WAVELIFT_SOURCE_WORKGROUP_ID 4

// The work-item's position in its workgroup along that axis.
#define WAVELIFT_SOURCE_WORKITEM_ID 5

// The system SGPR with the count of waves in the workgroup, and which one this is. `value` is zero.
#define WAVELIFT_SOURCE_WORKGROUP_INFO 6

// The work-item's position along that many axes, with ten bits for each, as gfx11 has it in `v0`.
#define WAVELIFT_SOURCE_PACKED_WORKITEM_ID 7

// The low word of the address of the code at that offset. A call through it is followed, which is how
// a vertex shader finds a fetch shader that has been put after its own words.
#define WAVELIFT_SOURCE_CODE_LOW 8

// Its high word.
#define WAVELIFT_SOURCE_CODE_HIGH 9

// Memory whose device address is among the `WaveliftParameters`.
#define WAVELIFT_PLACE_ADDRESS 1

// Push constants, from `offset` on.
#define WAVELIFT_PLACE_PUSH_CONSTANTS 2

// A uniform buffer at `set` and `binding`.
#define WAVELIFT_PLACE_UNIFORM_BUFFER 3

// A storage buffer there, which is only read.
#define WAVELIFT_PLACE_STORAGE_BUFFER 4

// One subgroup runs each wave, even if the code could not tell otherwise.
#define WAVELIFT_LAYOUT_EXACT_MAPPING (1 << 0)

// Loads and stores may have any address. Otherwise an unaligned one is a fault.
#define WAVELIFT_LAYOUT_UNALIGNED (1 << 1)

// Device addresses are not checked, so a stray one can damage anything.
#define WAVELIFT_LAYOUT_UNCHECKED (1 << 2)

// Running off the end of the code ends the wave, instead of being refused.
#define WAVELIFT_LAYOUT_OPEN_ENDED (1 << 3)

// Each operation gets an `OpLine`, whose line is the offset of its guest instruction.
#define WAVELIFT_LAYOUT_DEBUG_LINES (1 << 4)

// The chip has SRAM ECC on, so that a load of half a register clears the other half.
#define WAVELIFT_LAYOUT_SRAM_ECC (1 << 5)

// A guest pointer is an address of the guest's own, in a window that is one range on the device too.
// The page table starts with that range's device address, a multiple of 16, as a `uint64_t`. What
// `wavelift_page_table` gives follows.
#define WAVELIFT_LAYOUT_SHIFTED (1 << 6)

// Nothing faults, and each pointer stays in its argument's buffer. For this and the other bets, see
// docs/optimization.md.
#define WAVELIFT_BET_BOUNDS (1 << 0)

// Counted loops are not endless.
#define WAVELIFT_BET_LOOPS (1 << 1)

// No float is a denormal, or near the ends of its format in a division or a root.
#define WAVELIFT_BET_NORMALS (1 << 2)

// The factors in sums of products are not tiny.
#define WAVELIFT_BET_MAGNITUDES (1 << 3)

// The host can read, before a draw, all that its scalar loads will; see `wavelift_constants`.
#define WAVELIFT_BET_CONSTANTS (1 << 4)

// The `WaveliftParameters`.
#define WAVELIFT_RESOURCE_PARAMETERS 1

// The words that inputs and outputs count.
#define WAVELIFT_RESOURCE_USER_DATA 2

// The page table.
#define WAVELIFT_RESOURCE_PAGE_TABLE 3

// What `wavelift_uniforms` gives.
#define WAVELIFT_RESOURCE_UNIFORMS 4

// What `wavelift_constants` gives.
#define WAVELIFT_RESOURCE_CONSTANTS 5

// The size of a cache key.
#define WAVELIFT_KEY_BYTES 32

// Its type is `VK_PHYSICAL_DEVICE_TYPE_CPU`. lavapipe runs a GPU's shaders wrongly.
#define WAVELIFT_FEATURE_CPU (1 << 0)

// `shaderFloat64`, with round to nearest even, signed zeros, infinities and NaNs.
#define WAVELIFT_FEATURE_FLOAT64 (1 << 1)

// `shaderBufferInt64Atomics`.
#define WAVELIFT_FEATURE_ATOMICS64 (1 << 2)

// `shaderDenormPreserveFloat32`, for that width alone. NVIDIA's driver honours it unadvertised, so
// it may be set there if the profile is then measured.
#define WAVELIFT_FEATURE_DENORM_PRESERVE (1 << 3)

// `shaderMaximalReconvergence`.
#define WAVELIFT_FEATURE_MAXIMAL_RECONVERGENCE (1 << 4)

// Takes the device's arithmetic as it is, which can change results.
#define WAVELIFT_PROFILE_FAST (1 << 0)

// Relies on no arithmetic that was only measured.
#define WAVELIFT_PROFILE_STRICT (1 << 1)

// A kernel, or a compute shader.
#define WAVELIFT_STAGE_COMPUTE 0

// The VS stage, with no geometry or tessellation before it.
#define WAVELIFT_STAGE_VERTEX 1

// The PS stage.
#define WAVELIFT_STAGE_FRAGMENT 2

// A shader sees floats, as it does of normalized formats too.
#define WAVELIFT_NUMBER_FLOAT 0

// It sees unsigned integers.
#define WAVELIFT_NUMBER_UNSIGNED 1

// It sees signed ones.
#define WAVELIFT_NUMBER_SIGNED 2

// Joins a colour target's number if that target has no blending, and is normalized in at most ten
// bits a component. Its halves are then quicker to export.
#define WAVELIFT_TARGET_COARSE (1 << 8)

// An image, in eight words.
#define WAVELIFT_DESCRIPTOR_IMAGE 1

// A sampler, in four.
#define WAVELIFT_DESCRIPTOR_SAMPLER 2

// A buffer that a vector instruction uses, in four.
#define WAVELIFT_DESCRIPTOR_BUFFER 3

// A constant of the code.
#define WAVELIFT_ORIGIN_CODE 1

// A word of the user data.
#define WAVELIFT_ORIGIN_USER_DATA 2

// Something that follows from those and from tables, as an index that is itself loaded does.
#define WAVELIFT_ORIGIN_COMPUTED 3

// A device's features, and how far its arithmetic can be trusted.
typedef struct WaveliftProfile WaveliftProfile;

// `WAVELIFT_OK`, or what kind of failure it is.
typedef uint32_t WaveliftStatus;

// How a dispatch ended. If several instructions faulted, it tells of one.
typedef struct WaveliftEnding {
  // A `WAVELIFT_ENDING_*`.
  uint32_t kind;
  // The `WAVELIFT_BET_*` that were lost.
  uint32_t lost_bets;
  // A `WAVELIFT_FAULT_*`, or zero.
  uint32_t fault;
  // The instruction's offset in the code, in bytes.
  uint32_t offset;
  // The guest address of the access's first byte, or the number that stands in for it. What is
  // missing may be the next page.
  uint64_t address;
  // The workgroup's position in the grid. For a vertex it starts with its index and its instance, and
  // for a pixel with its column and its row.
  uint32_t workgroup[3];
  // The work-item's number in it, with x varying fastest.
  uint32_t workitem;
  // Nonzero if some lane's first fault was a misaligned address. `WAVELIFT_LAYOUT_UNALIGNED` may
  // then cure this one.
  uint32_t met_misalignment;
  // Zero.
  uint32_t reserved;
} WaveliftEnding;

// Bytes that the guest may touch.
typedef struct WaveliftRange {
  // From the start of the window.
  uint64_t offset;
  // How many.
  uint64_t bytes;
} WaveliftRange;

// A register's first value.
typedef struct WaveliftInput {
  // Such as `WAVELIFT_S0 + 4`.
  uint32_t reg;
  // A `WAVELIFT_SOURCE_*`.
  uint32_t source;
  // What that says.
  uint32_t value;
} WaveliftInput;

// A register to save in the user data when its wave ends.
typedef struct WaveliftOutput {
  // Such as `WAVELIFT_V0 + 1`.
  uint32_t reg;
  // Its first word. A vector register takes one for each work-item. All workgroups write the same
  // words, as do all waves for a scalar register.
  uint32_t word;
} WaveliftOutput;

// A place in the code that holds the address of another once it is loaded.
typedef struct WaveliftPointer {
  // The offset of the place, in bytes.
  uint32_t from;
  // The offset of the other.
  uint32_t to;
} WaveliftPointer;

// Memory that nothing changes during a dispatch, as a kernel's arguments. It is read without checks,
// and its address is a multiple of four.
typedef struct WaveliftConstantBlock {
  // The first of the two words of user data that hold its address.
  uint32_t user_data;
  // Its size.
  uint32_t bytes;
  // The offsets of pointers in it, no two of which lead into one buffer or into the block. Nor may
  // the user data or the image lead into their buffers, and an offset that the code adds to one has
  // to stay in its buffer. None of this is checked. Only one block may have them.
  const uint32_t *separate_buffers;
  // How many.
  size_t separate_buffer_count;
} WaveliftConstantBlock;

// A way for a resource to reach a shader. In each, its words lie side by side.
typedef struct WaveliftPlace {
  // A `WAVELIFT_PLACE_*`.
  uint32_t kind;
  // For a buffer.
  uint32_t set;
  // For a buffer.
  uint32_t binding;
  // For push constants, in bytes: a multiple of four.
  uint32_t offset;
} WaveliftPlace;

// One of the hardware's registers.
typedef struct WaveliftRegister {
  // Its byte address over four, such as 0xa1b3 for `SPI_PS_INPUT_ENA`. docs/graphics.md lists those
  // that are read.
  uint32_t number;
  // What it holds.
  uint32_t value;
} WaveliftRegister;

// What passes from a vertex shader to a fragment shader at one location.
typedef struct WaveliftVarying {
  // The number of the vertex shader's parameter export.
  uint32_t parameter;
  // Zero is flat, and of unsigned integers. 1 to 3 are with perspective, at the centre, the centroid
  // and the sample. 4 to 6 are likewise, without.
  uint32_t interpolation;
  // From 1 to 4.
  uint32_t components;
} WaveliftVarying;

// The part of a layout that says what surrounds a shader. It never grows.
typedef struct WaveliftStage {
  // A `WAVELIFT_STAGE_*`.
  uint32_t kind;
  // Zero.
  uint32_t reserved;
  // A later value replaces an earlier one. A vertex or a fragment shader needs at least its `PGM_RSRC1`.
  const struct WaveliftRegister *registers;
  // How many.
  size_t register_count;
  // For a fragment shader, the `WAVELIFT_NUMBER_*` of each colour target, perhaps with
  // `WAVELIFT_TARGET_COARSE`. Exports beyond them are dropped. NULL, as at first, means eight of floats.
  const uint32_t *targets;
  // How many.
  size_t target_count;
  // For a vertex shader, those of its fragment shader's module. Other parameters are dropped.
  const struct WaveliftVarying *varyings;
  // How many.
  size_t varying_count;
} WaveliftStage;

// Everything but the code and the device that decides what a shader does.
typedef struct WaveliftLayout {
  // Of this struct.
  size_t size;
  // The processor, such as "gfx900".
  const char *target;
  // 32 or 64; at first the target's own.
  uint32_t wave_size;
  // Work-items along each axis; at first one wave of the target's own size.
  uint32_t workgroup_size[3];
  // The MODE register, whose low byte is a program's `FLOAT_MODE`. At first it rounds to nearest
  // even, keeps denormals, and has IEEE off and DX10 clamp on.
  uint32_t mode;
  // How many a wave has; at first all. An instruction that names another is refused.
  uint32_t vector_registers;
  // Likewise.
  uint32_t scalar_registers;
  // For a workgroup; at first none.
  uint32_t lds_bytes;
  // For a work-item; at first none.
  uint32_t scratch_bytes;
  // The offset of the first instruction, in bytes.
  uint32_t entry;
  // The offsets from the first of these up to the second hold code, and not data. At first all do.
  uint32_t text[2];
  // Zero, as at first, makes a guest pointer a buffer device address. From 12 to 30, it is an
  // address of the guest's own, in pages of two to this power bytes. The page table then has a
  // `uint64_t` for each: its device address, a multiple of 16, or zero. It has at least one, and
  // unless the window starts on a page, every access is a fault.
  uint32_t page_bits;
  // `WAVELIFT_LAYOUT_*`.
  uint32_t flags;
  // `WAVELIFT_BET_*`, for a host that can restore its memory and dispatch again.
  uint32_t bets;
  // Optimizations to leave out, such as "pairs,selects". NULL is allowed.
  const char *without;
  // Each register at most once, and in place of what the stage's registers give it. Others start as
  // zero, except that EXEC has a bit for each work-item.
  const struct WaveliftInput *inputs;
  // How many.
  size_t input_count;
  // They need the user data at an address.
  const struct WaveliftOutput *outputs;
  // How many.
  size_t output_count;
  // Only through these can a computed call find code that no instruction names.
  const struct WaveliftPointer *pointers;
  // How many.
  size_t pointer_count;
  // The blocks that the user data points to. They make a shader faster, unless `page_bits` is set.
  const struct WaveliftConstantBlock *constant_blocks;
  // How many.
  size_t constant_block_count;
  // Of the `WaveliftParameters`: any but an address. At first, push constants from byte 0.
  struct WaveliftPlace parameters;
  // Any; at first an address.
  struct WaveliftPlace user_data;
  // A storage buffer, or as at first an address.
  struct WaveliftPlace page_table;
  // Of `wavelift_uniforms` or `wavelift_constants`: a buffer. At first a uniform one, as binding 0 of
  // set 0.
  struct WaveliftPlace uniforms;
  // The set of the images and samplers, and the first of their bindings. At first set 0, from binding 1.
  uint32_t images[2];
  // As `wavelift_survey_reduce` gives them, with eight words for each.
  const uint32_t *descriptors;
  // How many descriptors.
  size_t descriptor_count;
  // At first the compute stage, with no registers.
  struct WaveliftStage stage;
} WaveliftLayout;

// A resource that a module needs.
typedef struct WaveliftBinding {
  // A `WAVELIFT_RESOURCE_*`.
  uint32_t resource;
  // Where the module looks for it.
  struct WaveliftPlace place;
  // The least size that it may have there. A page table has what its window needs.
  uint32_t bytes;
} WaveliftBinding;

// A view of the image that a descriptor describes. It has that descriptor's size, levels and layers, or
// the first layers if its type has no room for all.
typedef struct WaveliftImage {
  // Its place in the `WaveliftSurvey`.
  uint32_t descriptor;
  // The descriptor set.
  uint32_t set;
  // The binding.
  uint32_t binding;
  // Nonzero for a `VK_DESCRIPTOR_TYPE_STORAGE_IMAGE`. Otherwise it is a sampled one.
  uint32_t is_storage;
  // A `VkImageViewType`.
  uint32_t view_type;
  // Nonzero if the image has several samples.
  uint32_t is_multisampled;
  // The `WAVELIFT_NUMBER_*` that its texels are read as.
  uint32_t number;
  // The `VkFormat` that it must have, with no swizzle. With zero it has the descriptor's format and
  // swizzle.
  uint32_t format;
  // Its only level, counted from the descriptor's first, or `WAVELIFT_ALL_LEVELS`.
  uint32_t level;
  // Nonzero if it is sampled with a comparison, and so needs a depth format.
  uint32_t is_compared;
} WaveliftImage;

// A `VK_DESCRIPTOR_TYPE_SAMPLER` for a sampler's descriptor.
typedef struct WaveliftSampler {
  // Its place in the `WaveliftSurvey`.
  uint32_t descriptor;
  // The descriptor set.
  uint32_t set;
  // The binding.
  uint32_t binding;
  // `compareEnable`.
  uint32_t compares;
  // `unnormalizedCoordinates`.
  uint32_t is_unnormalized;
  // Nonzero if it reads integers, so that its border has to be of those.
  uint32_t is_integer;
} WaveliftSampler;

// A field of a descriptor that a translation has read. The module serves all descriptors that agree in
// these.
typedef struct WaveliftDependency {
  // Its name in the manuals.
  const char *name;
  // The descriptor's place in the `WaveliftSurvey`.
  uint32_t descriptor;
  // The word that has the field.
  uint32_t word;
  // The field's bits.
  uint32_t mask;
  // What the word had under that mask.
  uint32_t bits;
} WaveliftDependency;

// A shader with the entry point "main", for Vulkan 1.3. Only the library makes one, and it
// owns all that this points to. It may grow at its end.
typedef struct WaveliftModule {
  // The SPIR-V.
  const uint32_t *words;
  // Its size in words.
  size_t word_count;
  // The pipeline must have full subgroups of exactly this size, unless it is one.
  uint32_t subgroup_size;
  // A workgroup has so many times that many invocations.
  uint32_t subgroups;
  // Device memory that each workgroup of a dispatch needs. Its contents do not matter.
  uint64_t spill_bytes;
  // What the host has to provide, and where.
  const struct WaveliftBinding *bindings;
  // How many.
  size_t binding_count;
  // The Vulkan features that have to be enabled, as the specification spells them.
  const char *const *features;
  // How many.
  size_t feature_count;
  // The views of images that have to be bound.
  const struct WaveliftImage *images;
  // How many.
  size_t image_count;
  // The samplers that have to be bound.
  const struct WaveliftSampler *samplers;
  // How many.
  size_t sampler_count;
  // The fields of descriptors that it was translated for.
  const struct WaveliftDependency *dependencies;
  // How many.
  size_t dependency_count;
  // What a fragment shader reads, by location.
  const struct WaveliftVarying *varyings;
  // How many.
  size_t varying_count;
  // A bit for each colour target that it writes. Any other needs a `colorWriteMask` of zero.
  uint32_t targets;
} WaveliftModule;

// What a dispatch is given, laid out as the shader reads it. It never grows. `control` and `abort`
// are always needed; another field may be zero if its comment does not apply.
typedef struct WaveliftParameters {
  // The device address of the user data, if that is its place: a multiple of four.
  uint64_t user_data;
  // That of the control block, a multiple of 16. The host zeroes the block beforehand.
  uint64_t control;
  // That of a word which the host may set at any time, to make loops end. A host that never does
  // may give the control block's.
  uint64_t abort;
  // The guest's address of the first page that it may touch, a multiple of a page's size.
  uint64_t window;
  // The device address of the page table, if that is its place: a multiple of eight.
  uint64_t page_table;
  // Pages in the window.
  uint32_t pages;
  // Added to the workgroup's position, so that a grid may take several dispatches.
  uint32_t first_workgroup[3];
  // The address at which the guest finds its code's first word, if the code uses its own address.
  // Constants among the code are read from there, so the page table has to allow them.
  uint64_t image;
  // The device address of the module's `spill_bytes` for each workgroup of the dispatch, if it has
  // any: a multiple of 16, in memory that no other running dispatch uses.
  uint64_t spill;
} WaveliftParameters;

// Gives the word at a device address as it is before the dispatch, or zero if there is none. It must
// not throw.
typedef uint32_t (*WaveliftReadWord)(void *context, uint64_t address);

// One shader of a PAL code object, with what its layout needs. Only the library makes one, and it owns
// all that this points to. It may grow at its end.
typedef struct WaveliftPalShader {
  // The processor.
  const char *target;
  // The whole object as it is loaded, with its constants.
  const uint32_t *words;
  // How many.
  size_t word_count;
  // For `wavelift_layout_init_stage`. `llc` by itself counts no user SGPRs for a vertex or a pixel, so
  // the layout's `inputs` then have to give those.
  const struct WaveliftRegister *registers;
  // How many.
  size_t register_count;
  // For the layout's field of this name.
  uint32_t entry;
  // Likewise.
  uint32_t text[2];
  // Likewise.
  uint32_t scratch_bytes;
  // Likewise.
  const struct WaveliftPointer *pointers;
  // Likewise.
  size_t pointer_count;
} WaveliftPalShader;

// What a Vulkan device says of itself, and has enabled.
typedef struct WaveliftFeatures {
  // Of this struct.
  size_t size;
  // The subgroup size that pipelines will have. It has no default.
  uint32_t subgroup_size;
  // `maxComputeSharedMemorySize`; at first the least that Vulkan allows.
  uint32_t shared_bytes;
  // `WAVELIFT_FEATURE_*`; at first none.
  uint32_t flags;
  // Zero. With it the struct ends in no padding, so that any new field changes its size.
  uint32_t reserved;
} WaveliftFeatures;

// A descriptor that is the same throughout a draw or a dispatch.
typedef struct WaveliftDescriptor {
  // A `WAVELIFT_DESCRIPTOR_*`.
  uint32_t kind;
  // Of the first instruction that uses it, in bytes.
  uint32_t offset;
  // Nonzero if the code writes the image.
  uint32_t is_written;
  // A `WAVELIFT_ORIGIN_*`: that of its first word, or with tables that of the first one's address.
  uint32_t origin;
  // Which word of the user data that is.
  uint32_t word;
  // Zero.
  uint32_t reserved;
  // The byte in each table that has the next one's address, and in the last the descriptor.
  const uint32_t *tables;
  // How many.
  size_t table_count;
} WaveliftDescriptor;

// The descriptors that some code uses, in the order of their first use. Only the library makes one. It
// may grow at its end.
typedef struct WaveliftSurvey {
  // Each.
  const struct WaveliftDescriptor *descriptors;
  // How many.
  size_t descriptor_count;
} WaveliftSurvey;

// Stores the word at an address of the guest's and gives nonzero, or gives zero if the guest has none
// there. It must not throw.
typedef uint32_t (*WaveliftReadGuest)(void *context, uint64_t address, uint32_t *word);

// What the host knows of a guest before its shader runs. It never grows.
typedef struct WaveliftGuest {
  // Words beyond these are zero.
  const uint32_t *user_data;
  // How many.
  size_t user_data_count;
  // As in the `WaveliftParameters`.
  uint64_t image;
  // Its memory.
  WaveliftReadGuest read;
  // For `read`.
  void *context;
} WaveliftGuest;

// It is done.
#define WAVELIFT_OK 0

// An argument is wrong, or contradicts another.
#define WAVELIFT_INVALID_ARGUMENT 1

// The code, or its processor, is not modelled exactly.
#define WAVELIFT_REFUSED 2

// The device cannot run the code exactly.
#define WAVELIFT_UNSUITED_DEVICE 3

// A dispatch has no results: see `WaveliftEnding`.
#define WAVELIFT_UNFINISHED 4

// A fault of wavelift's own. The library can still be used.
#define WAVELIFT_INTERNAL_ERROR 5

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The message of this thread's last failure, in UTF-8, or an empty one. It lasts until the thread's
// next failure. A refusal has a line for each instruction, with its offset and the reason.
const char *wavelift_last_error(void);

// The release, and after a `+` a fingerprint of its sources.
const char *wavelift_version(void);

// Reads a copy of the control block after a dispatch. Any ending but the first is
// `WAVELIFT_UNFINISHED`, with a message. `size` is `sizeof *ending`. `ending` may be NULL.
WaveliftStatus wavelift_ending(const void *control, struct WaveliftEnding *ending, size_t size);

// Writes the table for guest pointers that are device addresses: `pages + 1` words. A range that
// starts within a page opens that page from its first byte. An access has to lie in one range, except
// that a load may read on as far as the next multiple of 64 bytes.
WaveliftStatus wavelift_page_table(const struct WaveliftRange *ranges,
                                   size_t count,
                                   uint32_t pages,
                                   uint32_t *table);

// Writes the four words through which buffer instructions reach each work-item's scratch memory.
// As constant inputs they replace the guest's own descriptor. The wave's scratch offset is then zero.
WaveliftStatus wavelift_scratch_descriptor(const struct WaveliftLayout *layout,
                                           uint32_t *words);

// Writes a module's `WAVELIFT_RESOURCE_UNIFORMS` for one dispatch, with the size that its binding
// has. `read` is asked for the user data, the constant blocks and the page table, which is then at
// `parameters->page_table` wherever its place is. `WAVELIFT_UNFINISHED` means that these arguments
// lose `WAVELIFT_BET_BOUNDS` at once: the image and the separate buffers have to start at multiples
// of 16.
WaveliftStatus wavelift_uniforms(const struct WaveliftModule *module,
                                 const struct WaveliftParameters *parameters,
                                 WaveliftReadWord read,
                                 void *context,
                                 uint32_t *words);

// Fills in the defaults for a processor. `size` is `sizeof *layout`. The layout points to the name.
WaveliftStatus wavelift_layout_init(struct WaveliftLayout *layout, size_t size, const char *target);

// Likewise for a `WAVELIFT_STAGE_*`, with the wave's size, the workgroup's, the mode and the LDS that
// its registers give. The layout points to those too. They also give each user SGPR the word of the
// user data that has its number, and the other registers what the hardware would.
WaveliftStatus wavelift_layout_init_stage(struct WaveliftLayout *layout,
                                          size_t size,
                                          const char *target,
                                          uint32_t kind,
                                          const struct WaveliftRegister *registers,
                                          size_t register_count);

// Translates machine code for a device. The same arguments always give the same module.
WaveliftStatus wavelift_translate(const uint32_t *words,
                                  size_t count,
                                  const struct WaveliftLayout *layout,
                                  const struct WaveliftProfile *profile,
                                  struct WaveliftModule **result);

// Writes `WAVELIFT_KEY_BYTES`: a hash of those arguments and of `wavelift_version`. Equal keys mean
// equal results of `wavelift_translate`, in any process on any machine.
WaveliftStatus wavelift_cache_key(const uint32_t *words,
                                  size_t count,
                                  const struct WaveliftLayout *layout,
                                  const struct WaveliftProfile *profile,
                                  uint8_t *key);

// NULL is allowed.
void wavelift_module_free(struct WaveliftModule *module);

// Reads the shader for a `WAVELIFT_STAGE_*` from the bytes of an ELF file. `address` is where the guest
// has the object, as the `image` of the `WaveliftParameters`.
WaveliftStatus wavelift_pal_shader(const void *file,
                                   size_t bytes,
                                   uint32_t stage,
                                   uint64_t address,
                                   struct WaveliftPalShader **result);

// NULL is allowed.
void wavelift_pal_shader_free(struct WaveliftPalShader *shader);

// Fills in the defaults. `size` is `sizeof *features`.
WaveliftStatus wavelift_features_init(struct WaveliftFeatures *features, size_t size);

// A shader that measures the device. Run one workgroup of it, with `WaveliftParameters` as push
// constants from byte 0, and their `user_data` pointing to a copy of `wavelift_probe_input`. It reads
// none of the others.
WaveliftStatus wavelift_probe(const struct WaveliftFeatures *features,
                              struct WaveliftModule **result);

// The words that the probe starts with. They last as long as the library is loaded.
WaveliftStatus wavelift_probe_input(const uint32_t **words, size_t *count);

// `probed` is what the probe left of its input. With a `count` of zero, the profile trusts only what
// Vulkan promises, which makes arithmetic slower. `flags` are `WAVELIFT_PROFILE_*`.
WaveliftStatus wavelift_profile_new(const struct WaveliftFeatures *features,
                                    const uint32_t *probed,
                                    size_t count,
                                    uint32_t flags,
                                    struct WaveliftProfile **result);

// NULL is allowed.
void wavelift_profile_free(struct WaveliftProfile *profile);

// Traces each descriptor back to the user data. An image or a sampler that cannot be traced is
// `WAVELIFT_REFUSED`, and a buffer is only left out. One survey serves every draw with this code.
WaveliftStatus wavelift_survey(const uint32_t *words,
                               size_t count,
                               const struct WaveliftLayout *layout,
                               struct WaveliftSurvey **result);

// Writes eight words for each descriptor: what it holds when the code uses it. The shorter ones end in
// zeros. `WAVELIFT_UNFINISHED` means that the guest lacks a word on the way to one.
WaveliftStatus wavelift_survey_read(const struct WaveliftSurvey *survey,
                                    const struct WaveliftGuest *guest,
                                    uint32_t *contents);

// Copies those contents without the bits that no translation depends on, for a layout's `descriptors`.
// Images that differ only in their address or their size then give the same cache key.
WaveliftStatus wavelift_survey_reduce(const struct WaveliftSurvey *survey,
                                      const uint32_t *contents,
                                      uint32_t *reduced);

// NULL is allowed.
void wavelift_survey_free(struct WaveliftSurvey *survey);

// Writes a module's `WAVELIFT_RESOURCE_CONSTANTS` for one draw, with the size that its binding has, from
// memory as the draw will find it. `WAVELIFT_UNFINISHED` means that `WAVELIFT_BET_CONSTANTS` is lost:
// the shader may fault, and has to be translated without that bet.
WaveliftStatus wavelift_constants(const struct WaveliftModule *module,
                                  const struct WaveliftGuest *guest,
                                  uint32_t *words);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* WAVELIFT_H */
