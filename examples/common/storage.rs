//! Where saves go: files on a desktop, and local storage in a browser.

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[cfg(not(target_family = "wasm"))]
pub fn write(name: &str, text: &str) -> Result<()> {
    Ok(std::fs::write(name, text)?)
}

#[cfg(not(target_family = "wasm"))]
pub fn read(name: &str) -> Result<String> {
    let bytes = std::fs::read(name)?;
    // This also reads a file that an editor on Windows saved with a byte order mark.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into())
}

#[cfg(target_family = "wasm")]
pub fn write(name: &str, text: &str) -> Result<()> {
    Ok(storage()?.set_item(name, text).map_err(|_| "the browser's local storage is full")?)
}

#[cfg(target_family = "wasm")]
pub fn read(name: &str) -> Result<String> {
    Ok(storage()?.get_item(name).ok().flatten().ok_or("nothing was saved")?)
}

#[cfg(target_family = "wasm")]
fn storage() -> Result<web_sys::Storage> {
    let storage = web_sys::window().and_then(|window| window.local_storage().ok()?);
    Ok(storage.ok_or("the browser allows no local storage")?)
}
