# A kinematic bicycle whose acceleration is limited by the friction circle, so it can run wide.
model: grip
