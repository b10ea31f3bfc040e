service: none
