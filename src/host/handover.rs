//! A file that replaces another stays readable by whoever could read that one.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use fgauth_core::error::{Error, Result};

use super::files::NewFile;

/// Gives the draft of `file` the owner, group and mode of the file that is at `path` now, if any.
///
/// After an error the draft can still be committed, and is open to nobody who could not read the
/// old file.
pub(crate) fn keep_access(file: &NewFile, path: &Path) -> Result<()> {
    let (Some(draft), Ok(old)) = (file.draft_path(), fs::metadata(path)) else { return Ok(()) };
    let failed = |cause| {
        Error::io("keep the owner and mode of", path, &cause)
            .hint("run as root, or as the file's owner and a member of its group")
    };
    let draft = File::options().read(true).custom_flags(libc::O_NOFOLLOW).open(draft);
    let draft = draft.map_err(failed)?;
    // The mode means what it meant only under the same group.
    fchown(&draft, None, Some(old.gid())).map_err(failed)?;
    draft.set_permissions(fs::Permissions::from_mode(old.mode() & 0o777)).map_err(failed)?;
    fchown(&draft, Some(old.uid()), None).map_err(failed)
}
