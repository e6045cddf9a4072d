assert needs_audit(*({'total': 500, 'type': 'travel', 'legs': [200, 300]},)) == True
assert needs_audit(*({'total': 20000},)) == True
assert needs_audit(*({},)) == False
