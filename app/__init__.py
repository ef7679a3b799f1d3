"""ashcast: ash melting, slag flow and co-combustion predictions from a lab's measurements."""
