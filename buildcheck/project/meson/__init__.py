"""Follow a Meson project as it would be configured on Windows, without running Meson."""
