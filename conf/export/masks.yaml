# Masks are always written; this adds nothing to them.
{}
