# A kinematic bicycle that runs wide when it asks its tyres for more than they have.
model: grip
