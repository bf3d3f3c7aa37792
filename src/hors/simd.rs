//! The filter's arithmetic compiled a second time, for AVX2, and chosen at run time.

#![allow(unsafe_code, reason = "code for a CPU feature is called once the feature is found")]

use super::filter::Filter;
use super::oneway::Image;

/// [`Filter::probes`], if this CPU has the instructions.
pub(super) fn probes(filter: &Filter, images: &[Image]) -> Option<Vec<u32>> {
    #[target_feature(enable = "avx2,fma")]
    fn wide(filter: &Filter, images: &[Image]) -> Vec<u32> {
        filter.probes_with::<true>(images)
    }
    let found = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    // SAFETY: `wide` is safe code that needs only the two features which were just found.
    found.then(|| unsafe { wide(filter, images) })
}
