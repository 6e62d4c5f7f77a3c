//! The memory of one parse.

use std::alloc::Layout;
use std::mem::ManuallyDrop;
use std::panic;
use std::ptr::NonNull;
use std::sync::Once;

use oxc_allocator::Allocator;

use crate::ParseError;

/// Lends `work` an arena with room for `source` in each dialect. It cannot grow, since oxc never
/// frees what it backtracks from, and oxc panics when it is full. Untouched pages cost nothing.
pub(super) fn sized_for<T>(
    source: &str,
    work: impl FnOnce(&Allocator) -> T,
) -> Result<T, ParseError> {
    static SILENCED: Once = Once::new();
    SILENCED.call_once(silence_full_arenas);
    const { assert!(align_of::<u128>() >= Allocator::RAW_MIN_ALIGN) };
    let bytes = ((16 << 20) + 256 * source.len()).min(1 << 30);
    let mut memory = Vec::<u128>::new();
    let reserved = memory.try_reserve_exact(bytes / size_of::<u128>());
    reserved.map_err(|_| ParseError::TooLarge)?;
    let room = memory.spare_capacity_mut();
    let layout = Layout::for_value(room);
    let start = NonNull::from(room).cast();
    #[expect(unsafe_code, reason = "oxc has no other way to bound an arena")]
    // SAFETY: the room is writable, aligned, a multiple of its alignment long, and larger than
    // oxc's minimum. `memory` outlives the arena and frees it, since the arena is never dropped.
    let arena = unsafe { Allocator::from_raw_parts(start, layout.size(), start, layout) };
    Ok(work(&ManuallyDrop::new(arena)))
}

/// The report says that the file was not parsed. Every other panic is a fault, and is still printed.
fn silence_full_arenas() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let file = panic.location().map_or("", |it| it.file());
        if !file.contains("oxc_allocator") {
            print(panic);
        }
    }));
}
